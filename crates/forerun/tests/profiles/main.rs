//! Profiles that are whole, cut, foreign, damaged, too large, too new, and forged.

mod forge;
mod miniatures;
mod predictions;
#[allow(dead_code)]
#[path = "file.rs"]
mod profile_file;
#[allow(dead_code)]
#[path = "../packets/session.rs"]
mod session;
#[allow(dead_code)]
#[path = "../packets/spec/mod.rs"]
mod spec;

use forerun::{Profile, ProfileError};
use profile_file::{FIXTURE, ProfileFile, SAMPLED_FIXTURE, safetensors};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

fn fixture() -> ProfileFile {
    ProfileFile::parse(FIXTURE).unwrap()
}

fn refusal(bytes: &[u8]) -> ProfileError {
    Profile::from_bytes(bytes).map(|_| ()).unwrap_err()
}

fn assert_damaged(bytes: &[u8], cause: &str) {
    let error = refusal(bytes);
    assert!(matches!(error, ProfileError::Damaged(_)) && error.to_string().contains(cause), "{error}");
}

/// Whether `read` has all that `written` has. A later release may add to it.
fn contains(read: &Value, written: &Value) -> bool {
    match (read, written) {
        (Value::Object(read), Value::Object(written)) => {
            written.iter().all(|(key, value)| read.get(key).is_some_and(|read| contains(read, value)))
        }
        (Value::Array(read), Value::Array(written)) => {
            read.len() == written.len() && read.iter().zip(written).all(|(read, written)| contains(read, written))
        }
        _ => read == written,
    }
}

#[test]
fn a_profile_of_format_1_opens_whole() {
    for bytes in [FIXTURE, predictions::VEHICLES, predictions::AVATARS, predictions::HANDS] {
        let (profile, file) = (Profile::from_bytes(bytes).unwrap(), ProfileFile::parse(bytes).unwrap());
        assert_eq!(file.version, 1);
        assert!(contains(&serde_json::to_value(profile.contents()).unwrap(), &file.lowered()), "a part was dropped");
        assert_eq!((profile.as_bytes(), profile.fingerprint()), (bytes, profile_file::fnv(bytes)));
    }
    assert!(forge::run(&Profile::from_bytes(FIXTURE).unwrap()).contains(&"learned"));
}

#[test]
fn a_profile_of_format_2_opens_whole() {
    let (profile, file) = (Profile::from_bytes(SAMPLED_FIXTURE).unwrap(), ProfileFile::parse(SAMPLED_FIXTURE).unwrap());
    assert!(file.version == 2 && file.document["kinds"][0]["samples"].is_object());
    assert!(contains(&serde_json::to_value(profile.contents()).unwrap(), &file.lowered()), "a part was dropped");
    assert_eq!((profile.as_bytes(), profile.fingerprint()), (SAMPLED_FIXTURE, profile_file::fnv(SAMPLED_FIXTURE)));
    assert!(forge::run(&profile).contains(&"sampled"));

    let written = Profile::from_contents(&profile.contents()).unwrap();
    let written = ProfileFile::parse(written.as_bytes()).unwrap();
    assert!(written.version == 2 && contains(&written.lowered(), &file.lowered()));
}

#[test]
fn a_file_written_from_the_specification_opens() {
    let contents = |bytes: &[u8]| serde_json::to_value(Profile::from_bytes(bytes).unwrap().contents()).unwrap();
    let file = fixture();
    assert_eq!(contents(&file.to_bytes()), contents(FIXTURE));
    // JSON libraries, and versions of one library, differ in how they space a document and spell its numbers.
    assert_eq!(contents(&file.with_document_text(&format!("{:#}", file.document))), contents(FIXTURE));
}

#[test]
fn a_profile_cut_at_any_length_is_cut_short() {
    let header = 8 + u64::from_le_bytes(*FIXTURE.first_chunk().unwrap()) as usize;
    // Each cut past the header costs a parse of it, and they differ only in a length.
    let in_tensors = (header..FIXTURE.len()).step_by(FIXTURE.len() / 200).chain([FIXTURE.len() - 1]);
    for length in (0..header).chain(in_tensors) {
        // The first eight bytes are only a length, as in any safetensors file.
        let expected = if length <= 8 { ProfileError::Foreign } else { ProfileError::Truncated };
        assert_eq!(refusal(&FIXTURE[..length]), expected, "at {length} bytes");
    }
}

#[test]
fn other_files_are_foreign() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let tensors = fixture().tensors;
    let (bare, tagged) = (safetensors(&json!({}), &tensors), safetensors(&json!({ "format": "pt" }), &tensors));
    let similar = safetensors(&json!({ "forerunner": "1" }), &tensors);
    for bytes in [
        b"time,entity,x,y,z\n0,a,1,2,3\n".to_vec(),
        fixture().document.to_string().into_bytes(),
        vec![0; 1000],
        (0..1000).map(|_| random.random()).collect(),
        tagged[..tagged.len() / 2].to_vec(),
        bare,
        tagged,
        similar,
    ] {
        assert_eq!(refusal(&bytes), ProfileError::Foreign);
    }
}

#[test]
fn a_flipped_bit_is_found() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let header = 8 + u64::from_le_bytes(*FIXTURE.first_chunk().unwrap()) as usize;
    let version = FIXTURE.windows(10).position(|text| text == br#"version\":"#).unwrap() + 10;
    // Damage to the bytes that say what the file is, how long it is or what version it has, makes them say otherwise.
    let signature = 8 + r#"{"__metadata__":{"forerun""#.len();
    for round in 0..300 {
        let at = random.random_range(if round % 3 == 0 { header..FIXTURE.len() } else { 0..header });
        let mut bytes = FIXTURE.to_vec();
        bytes[at] ^= 1 << random.random_range(0..8);
        let error = refusal(&bytes);
        assert!(matches!(error, ProfileError::Damaged(_)) || at < signature || at == version, "{error} at {at}");
    }
}

#[test]
fn a_profile_that_has_grown_is_damaged() {
    assert_damaged(&[FIXTURE, b"\n"].concat(), "bytes after its end");
}

#[test]
fn parts_that_do_not_fit_together_are_named() {
    for (path, value, cause) in [
        ("/kinds/0/learned/span", json!(0.0), "span"),
        ("/kinds/0/learned/standardiser", json!([]), "standardiser"),
        ("/kinds/0/codings/0/tuning/steps/position", json!(0.0), "tuning"),
        ("/header_odds", json!([[1, 2, 3]]), "coding table"),
        ("/header_odds", json!({ "tensor": "absent" }), "lacks the tensor absent"),
        ("/kinds", json!(7), "invalid type"),
    ] {
        let mut file = fixture();
        *file.document.pointer_mut(path).unwrap() = value;
        assert_damaged(&file.to_bytes(), cause);
    }
}

#[test]
fn a_missing_field_is_named_unless_it_is_optional_or_has_a_default() {
    let without = |path: &str, name: &str| {
        let mut file = fixture();
        file.document.pointer_mut(path).unwrap().as_object_mut().unwrap().remove(name).unwrap();
        file.to_bytes()
    };
    assert_damaged(&without("/kinds/0/codings/0/tuning/windows", "trend"), "missing field `trend`");
    for path in ["/kinds/0/vehicles", "/kinds/0/avatars"] {
        for name in fixture().document.pointer(path).unwrap().as_object().unwrap().keys() {
            assert!(Profile::from_bytes(&without(path, name)).is_ok(), "{path}/{name}");
        }
    }
}

#[test]
fn a_model_of_samples_whose_parts_do_not_fit_is_named() {
    let original = ProfileFile::parse(SAMPLED_FIXTURE).unwrap();
    let lowered = original.lowered();
    let model = &lowered["kinds"][0]["samples"];
    for (path, value, cause) in [
        ("/span", json!(0.0), "units are out of range"),
        ("/span", json!(101.0), "units are out of range"),
        ("/features/accelerations/0", json!(0.0), "units are out of range"),
        ("/features/accelerations/1", json!(1e300), "units are out of range"),
        ("/features/standardiser", json!([]), "do not fit its features"),
        ("/features/place", Value::Null, "do not fit its features"),
        ("/features/place/octaves", json!(255), "do not fit its features"),
        ("/curve", model["odds"][0].clone(), "do not fit its features"),
        ("/odds/1", model["curve"].clone(), "do not fit its features"),
        ("/odds", json!([model["odds"][0]]), "invalid length"),
        ("/features/frame", json!("Sideways"), "unknown variant"),
        ("", json!(7), "invalid type"),
    ] {
        let mut file = original.clone();
        *file.document.pointer_mut(&format!("/kinds/0/samples{path}")).unwrap() = value;
        assert_damaged(&file.to_bytes(), cause);
    }
}

#[test]
fn damage_to_a_model_of_samples_is_found() {
    let original = ProfileFile::parse(SAMPLED_FIXTURE).unwrap();
    let tensors: Vec<_> = original.tensors.iter().filter(|(name, _)| name.contains(".samples.")).collect();
    assert!(tensors.len() > 20);
    for (name, (_, tensor)) in tensors {
        let mut bytes = SAMPLED_FIXTURE.to_vec();
        bytes[SAMPLED_FIXTURE.windows(tensor.len()).position(|found| found == tensor).unwrap()] ^= 1;
        assert_damaged(&bytes, "checksum");
        let mut file = original.clone();
        file.tensors.remove(name);
        assert_damaged(&file.to_bytes(), "lacks the tensor");
    }
}

#[test]
fn a_model_of_samples_with_extreme_numbers_is_refused_or_gives_drawable_poses() {
    let (original, mut loaded) = (ProfileFile::parse(SAMPLED_FIXTURE).unwrap(), 0);
    let floats = original.tensors.iter().filter(|(name, (dtype, _))| name.contains(".samples.") && dtype == "F32");
    for (name, (_, tensor)) in floats {
        for number in [0.0, 1e9, -1e19, 3.4e38, f32::INFINITY, f32::NAN] {
            let mut file = original.clone();
            file.tensors.get_mut(name).unwrap().1 = number.to_le_bytes().repeat(tensor.len() / 4);
            loaded += Profile::from_bytes(&file.to_bytes()).iter().map(forge::run).count();
        }
    }
    assert!(loaded > 20, "{loaded} loaded");
}

#[test]
fn a_later_version_asks_for_an_upgrade_whatever_it_holds() {
    let later = ProfileFile { version: json!(3), ..fixture() };
    let unrecognisable = safetensors(&json!({ "forerun": r#"{"version":3,"models":[]}"# }), &Default::default());
    for bytes in [later.to_bytes(), unrecognisable] {
        assert_eq!(refusal(&bytes), ProfileError::TooNew { found: 3, supported: 2 });
    }
    assert_damaged(&ProfileFile { version: json!(0), ..fixture() }.to_bytes(), "version");
}

#[test]
fn a_file_past_the_limits_is_refused() {
    let mut bytes = vec![0; Profile::MAX_BYTES + 1];
    bytes[..FIXTURE.len()].copy_from_slice(FIXTURE);
    assert_eq!(refusal(&bytes), ProfileError::TooLarge);

    let with_kinds = |count: usize| {
        let kinds = (0..count).map(|index| forerun::fitting::KindProfile::new(&index.to_string())).collect();
        Profile::from_contents(&forerun::fitting::Contents { kinds, ..Default::default() })
    };
    assert!(with_kinds(1024).is_ok());
    assert!(with_kinds(1025).unwrap_err().to_string().contains("kinds"));
}

#[test]
fn a_forged_profile_is_refused_or_gives_drawable_poses() {
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for (original, predictors) in miniatures::all() {
        let allowed = forge::run(&Profile::from_bytes(&original.to_bytes()).unwrap());
        assert!(predictors.iter().all(|name| allowed.contains(name)), "{allowed:?}");
        let mut loaded = 0;
        for _ in 0..200 {
            let mut file = original.clone();
            (0..2).for_each(|_| forge::mutate(&mut file, &mut random));
            match Profile::from_bytes(&file.to_bytes()) {
                Ok(profile) => (_, loaded) = (forge::run(&profile), loaded + 1),
                Err(error) => assert!(!error.to_string().contains("checksum"), "{error}"),
            }
        }
        assert!((20..180).contains(&loaded), "{loaded} loaded");
    }
}
