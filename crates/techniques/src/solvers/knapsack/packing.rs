//! Knapsack items and subsets of them, shared by the relaxation and the search.

use priolab_model::BitSet;

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub profit: u64,
    pub cost: u64,
}

impl Item {
    pub fn compute_reduced_profit(self, cost_multiplier: f64) -> f64 {
        self.profit as f64 - cost_multiplier * self.cost as f64
    }
}

/// A subset of the items, with its total profit and cost.
#[derive(Clone, Debug)]
pub struct Packing {
    pub items: BitSet,
    pub profit: u64,
    pub cost: u64,
}

impl Packing {
    pub fn from_indices(items: &[Item], members: impl IntoIterator<Item = usize>) -> Self {
        let mut packing = Self {
            items: BitSet::new(items.len()),
            profit: 0,
            cost: 0,
        };
        for member in members {
            packing.items.insert(member);
            packing.profit += items[member].profit;
            packing.cost += items[member].cost;
        }
        packing
    }

    pub fn flip(&mut self, items: &[Item], member: usize) {
        let Item { profit, cost } = items[member];
        if self.items.contains(member) {
            self.items.remove(member);
            self.profit -= profit;
            self.cost -= cost;
        } else {
            self.items.insert(member);
            self.profit += profit;
            self.cost += cost;
        }
    }
}

/// Compares pairs of key and index by descending key, then by ascending index.
pub fn compare_descending(a: &(f64, usize), b: &(f64, usize)) -> std::cmp::Ordering {
    b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
}
