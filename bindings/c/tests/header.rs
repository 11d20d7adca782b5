//! Keeps `include/forerun.h` in step with the source. `UPDATE_HEADER=1 cargo test -p forerun-c` rewrites it.

use std::path::Path;
use std::{env, fs};

use cbindgen::{Builder, Config, DocumentationStyle, Language, Style};

fn generate(root: &Path) -> String {
    let mut config = Config { language: Language::C, ..Config::default() };
    config.header = Some(fs::read_to_string(root.join("preamble.h")).unwrap().trim_end().to_owned());
    config.trailer = Some("#endif  // FORERUN_H".to_owned());
    (config.no_includes, config.cpp_compat, config.usize_is_size_t) = (true, true, true);
    (config.style, config.documentation_style) = (Style::Both, DocumentationStyle::Cxx);
    (config.line_length, config.tab_width) = (120, 4);
    let aliases = ["status", "axes", "kind", "event_type", "silence", "channel", "channel_type", "cause"];
    config.export.include = aliases.map(|alias| format!("forerun_{alias}")).to_vec();
    let mut header = Vec::new();
    Builder::new().with_config(config).with_src(root.join("src/lib.rs")).generate().unwrap().write(&mut header);
    String::from_utf8(header).unwrap()
}

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (path, header) = (root.join("include/forerun.h"), generate(root));
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write(&path, &header).unwrap();
    }
    let committed = fs::read_to_string(path).unwrap();
    assert!(committed.lines().eq(header.lines()), "forerun.h is stale: run `UPDATE_HEADER=1 cargo test -p forerun-c`");
}
