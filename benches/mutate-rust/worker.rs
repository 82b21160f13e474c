//! Serves strsim's functions to the suite.

fn main() {
    morphcheck::Worker::new()
        .function("hamming", |a: String, b: String| strsim::hamming(&a, &b).ok())
        .function("levenshtein", |a: String, b: String| strsim::levenshtein(&a, &b))
        .function("osa", |a: String, b: String| strsim::osa_distance(&a, &b))
        .function("damerau", |a: String, b: String| strsim::damerau_levenshtein(&a, &b))
        .function("levenshtein_share", |a: String, b: String| strsim::normalized_levenshtein(&a, &b))
        .function("damerau_share", |a: String, b: String| strsim::normalized_damerau_levenshtein(&a, &b))
        .function("jaro", |a: String, b: String| strsim::jaro(&a, &b))
        .function("winkler", |a: String, b: String| strsim::jaro_winkler(&a, &b))
        .function("dice", |a: String, b: String| strsim::sorensen_dice(&a, &b))
        .serve()
}
