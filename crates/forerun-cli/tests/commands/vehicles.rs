//! `simulate cars`, and `fit --contacts` on what it writes.

use crate::folder::Folder;

#[test]
fn simulated_contacts_give_a_profile_that_predicts_collisions() {
    let folder = Folder::new();
    folder
        .succeed("simulate cars --cars 12 --duration 40s --rate 20 --obstacles 400 --out cars.csv --contacts hits.csv");
    folder.succeed("fit cars.csv --contacts hits.csv --effort 0.01 --no-place --out cars.profile");
    folder.succeed("replay cars.csv --profile cars.profile --predictor collisions --blender path-tracking");

    assert!(folder.fail("fit cars.csv --contacts hits.csv hits.csv --out x").contains("one file for each"));
    assert!(folder.fail("replay cars.csv --profile cars.profile --predictor lstm").contains("--papers"));
    assert!(folder.fail("simulate cars --vehicles tank --out x").contains("hatchback"));
    assert!(folder.fail("simulate cars --cars 0 --out x").contains("number of cars"));
}
