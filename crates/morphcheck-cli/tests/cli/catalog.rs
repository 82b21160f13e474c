//! `catalog`.

use crate::project::Project;

#[test]
fn the_catalog_lists_families_relations_and_functions() {
    let project = Project::new();
    project.run(&["catalog"]).exits(0).says("symmetry").says("flip-ud");
    project.run(&["catalog", "symmetry"]).exits(0).says("f(rot90(x)) == rot90(f(x))");
    project.run(&["catalog", "functions"]).exits(0).says("subset(a, b)");
}

#[test]
fn what_the_catalog_prints_is_what_runs() {
    let project = Project::new().example("sobel");
    let run = project.check(&["sobel.morph.toml", "--cases", "20"]).exits(0);
    for name in ["rotate90", "transpose", "flip-lr", "flip-ud"] {
        project.run(&["catalog", name]).exits(0).says(crate::project::text(&run.relation(name)["formula"]));
    }
}

#[test]
fn an_unknown_entry_gets_the_nearest_name() {
    Project::new().run(&["catalog", "symetry"]).refuses(&["did you mean `symmetry`"]);
}
