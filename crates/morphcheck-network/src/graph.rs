//! A directed graph whose vertices are numbered from 0, and the parts of it in which a run can stay for ever.

use std::ops::Range;

use crate::table::Id;

/// Edges are numbered too, in the order of their sources.
#[derive(Default)]
pub struct Graph {
    /// By vertex, the number after its last edge.
    ends: Vec<usize>,
    pub targets: Vec<Id>,
}

impl Graph {
    /// The targets that were pushed since the last vertex are this one's. They may be vertices that are yet to come.
    pub fn add_vertex(&mut self) {
        self.ends.push(self.targets.len());
    }

    pub fn edges(&self, vertex: Id) -> Range<usize> {
        vertex.checked_sub(1).map_or(0, |before| self.ends[before as usize])..self.ends[vertex as usize]
    }

    /// The strongly connected components that have a cycle, by Tarjan's algorithm. Each is sorted, and so is the list.
    pub fn cyclic_components(&self, is_open: impl Fn(usize) -> bool) -> Vec<Vec<Id>> {
        const UNSEEN: u32 = 0;
        const DONE: u32 = u32::MAX;
        // By vertex, the earliest place on `stack` that it is known to reach, counted from 1.
        let mut lowest = vec![UNSEEN; self.ends.len()];
        let (mut stack, mut components) = (Vec::new(), Vec::new());
        // The way from the root: each vertex, its place on `stack`, and its next edge.
        let mut way: Vec<(Id, u32, usize)> = Vec::new();
        for root in 0..self.ends.len() as Id {
            let mut fresh = (lowest[root as usize] == UNSEEN).then_some(root);
            loop {
                if let Some(vertex) = fresh.take() {
                    stack.push(vertex);
                    lowest[vertex as usize] = stack.len() as u32;
                    way.push((vertex, stack.len() as u32, self.edges(vertex).start));
                }
                let Some(&mut (vertex, place, ref mut edge)) = way.last_mut() else { break };
                if *edge < self.ends[vertex as usize] {
                    let target = self.targets[*edge];
                    match lowest.get(target as usize).filter(|_| is_open(*edge)) {
                        // The edge is looked at again when the target has been searched.
                        Some(&UNSEEN) => fresh = Some(target),
                        reached => {
                            let reached = reached.copied().unwrap_or(DONE);
                            lowest[vertex as usize] = lowest[vertex as usize].min(reached);
                            *edge += 1;
                        }
                    }
                    continue;
                }
                way.pop();
                if lowest[vertex as usize] == place {
                    let members = &mut stack[place as usize - 1..];
                    members.iter().for_each(|&it| lowest[it as usize] = DONE);
                    if members.len() > 1 || self.edges(vertex).any(|it| self.targets[it] == vertex && is_open(it)) {
                        members.sort_unstable();
                        components.push(members.to_vec());
                    }
                    stack.truncate(place as usize - 1);
                }
            }
        }
        components.sort_unstable();
        components
    }
}
