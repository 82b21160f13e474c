use morphcheck_suite::Share;

#[test]
fn shards_take_each_index_once_and_evenly() {
    for (of, total) in [(1, 7), (3, 0), (16, 5), (16, 1000), (7, 7000)] {
        let own = |share: Share| Vec::from_iter((0..share.count(total)).map(|position| share.index(position)));
        let all = Vec::from_iter((1..=of).map(|number| own(Share { number, of })));
        assert!(all.iter().all(|it| it.len().abs_diff(all[0].len()) <= 1));
        let mut indices = all.concat();
        indices.sort_unstable();
        assert!(indices.into_iter().eq(0..total));
    }
}

#[test]
fn no_shard_gets_all_the_odd_indices() {
    let odd = (0..1000).filter(|&it| Share { number: 2, of: 16 }.index(it) % 2 == 1).count();
    assert!((450..550).contains(&odd), "{odd}");
}
