//! Computes the covered requirements from an object file's arc counters, as gcov does but without starting a process.
//!
//! GCC instruments only the arcs outside a spanning tree of the flow graph. The other counts follow from flow
//! conservation: each block's inflow equals its outflow. The elimination order is computed once, so decoding a test
//! takes one pass over the functions that it executed.

use std::collections::BTreeMap;

use foldhash::HashMap;
use priolab_model::BitSet;

use super::counters::{Arc, ArcCounters, BlockLines, FlowGraph};
use super::json::Requirement;
use crate::compile::toolchain::SourceLine;

/// Decodes the counter files of one object file.
pub struct Decoder {
    functions: Vec<FunctionDecoder>,
    index_by_id: HashMap<u32, usize>,
}

struct FunctionDecoder {
    graph: FlowGraph,
    elimination_order: Vec<EliminationStep>,
    arc_columns: Vec<ArcColumn>,
}

/// The count of `arc` follows from flow conservation at `block`, whose other arcs are already known.
struct EliminationStep {
    block: usize,
    arc: usize,
}

/// Executing `arc` covers the matrix column `column`.
struct ArcColumn {
    arc: usize,
    column: usize,
}

impl Decoder {
    /// `columns` are the sorted requirements that gcov reports. Returns `None` if `graphs` have another requirement.
    pub fn new(mut graphs: Vec<FlowGraph>, columns: &[Requirement]) -> Option<Self> {
        // gcov reports functions that start on the same line separately, from left to right.
        let mut function_counts: BTreeMap<SourceLine, usize> = BTreeMap::new();
        for graph in &graphs {
            *function_counts.entry(graph.start.clone()).or_default() += 1;
        }
        graphs.sort_by_key(|graph| {
            if function_counts[&graph.start] > 1 {
                graph.start_column
            } else {
                u32::MAX
            }
        });

        let mut branch_counts = BTreeMap::new();
        let mut functions = Vec::new();
        let mut index_by_id = HashMap::default();
        for graph in graphs {
            let mut arc_columns = Vec::new();
            for (arc, requirement) in map_arcs_to_requirements(&graph, &mut branch_counts) {
                let column = columns.binary_search(&requirement).ok()?;
                arc_columns.push(ArcColumn { arc, column });
            }
            let elimination_order = compute_elimination_order(&graph)?;
            index_by_id.insert(graph.id, functions.len());
            functions.push(FunctionDecoder {
                graph,
                elimination_order,
                arc_columns,
            });
        }
        Some(Self { functions, index_by_id })
    }

    /// Adds the columns that `counter_file` covers to `row`. `signal_line` is where a signal terminated the test.
    pub fn decode(&self, counter_file: &[u8], signal_line: Option<&SourceLine>, row: &mut BitSet) {
        let mut counts = Vec::new();
        let mut balances = Vec::new();
        for (id, counters) in ArcCounters::parse_file(counter_file) {
            let Some(&index) = self.index_by_id.get(&id) else {
                continue;
            };
            let function = &self.functions[index];

            // One unit of flow entered the block in which the test terminated, and never left it. Without a correction,
            // flow conservation attributes that unit to a path that the test did not execute. The first block of
            // `signal_line` that gives no negative count is taken as the terminating block.
            let is_terminated_in_function = signal_line.is_some_and(|line| {
                let mut candidates = function
                    .graph
                    .block_lines
                    .iter()
                    .filter(|entry| entry.lines.contains(line));
                candidates.any(|candidate| {
                    function.solve_arc_counts(counters, Some(candidate.block), &mut counts, &mut balances);
                    counts.iter().all(|&count| count >= 0)
                })
            });
            if !is_terminated_in_function {
                if counters.is_all_zero() {
                    continue;
                }
                function.solve_arc_counts(counters, None, &mut counts, &mut balances);
            }

            for &ArcColumn { arc, column } in &function.arc_columns {
                if counts[arc] > 0 {
                    row.insert(column);
                }
            }
        }
    }
}

impl FunctionDecoder {
    /// Fills `counts` with the execution count of each arc. `balances` is a buffer for each block's inflow minus its
    /// outflow. `sink_block` absorbs one unit of flow.
    fn solve_arc_counts(
        &self,
        counters: ArcCounters,
        sink_block: Option<usize>,
        counts: &mut Vec<i64>,
        balances: &mut Vec<i64>,
    ) {
        let arcs = &self.graph.arcs;
        let mut values = counters.values();
        counts.clear();
        counts.extend(arcs.iter().map(|arc| {
            if arc.has_counter {
                values.next().unwrap_or_default()
            } else {
                0
            }
        }));

        balances.clear();
        balances.resize(self.graph.block_count, 0);
        if let Some(block) = sink_block {
            balances[block] = -1;
        }
        for (arc, &count) in arcs.iter().zip(counts.iter()) {
            add_flow(balances, arc, count);
        }

        for &EliminationStep { block, arc } in &self.elimination_order {
            counts[arc] = if arcs[arc].from == block {
                balances[block]
            } else {
                balances[block].wrapping_neg()
            };
            add_flow(balances, &arcs[arc], counts[arc]);
        }
    }
}

#[inline]
fn add_flow(balances: &mut [i64], arc: &Arc, count: i64) {
    balances[arc.to] = balances[arc.to].wrapping_add(count);
    balances[arc.from] = balances[arc.from].wrapping_sub(count);
}

/// Repeatedly removes a leaf of the spanning tree. Flow is not conserved at the entry and exit blocks (0 and 1), so
/// they are the root. Returns `None` if an arc remains unsolved.
fn compute_elimination_order(graph: &FlowGraph) -> Option<Vec<EliminationStep>> {
    let mut tree_arcs: Vec<Vec<usize>> = vec![Vec::new(); graph.block_count];
    for (index, arc) in graph.arcs.iter().enumerate() {
        if !arc.has_counter {
            tree_arcs[arc.from].push(index);
            tree_arcs[arc.to].push(index);
        }
    }

    let mut degrees: Vec<usize> = tree_arcs.iter().map(Vec::len).collect();
    let mut is_solved: Vec<bool> = graph.arcs.iter().map(|arc| arc.has_counter).collect();
    let mut steps = Vec::new();
    let mut candidates = Vec::from_iter(0..graph.block_count);
    while let Some(block) = candidates.pop() {
        if block > 1 && degrees[block] == 1 {
            let arc = *tree_arcs[block].iter().find(|&&arc| !is_solved[arc])?;
            is_solved[arc] = true;
            steps.push(EliminationStep { block, arc });
            for endpoint in [graph.arcs[arc].from, graph.arcs[arc].to] {
                degrees[endpoint] -= 1;
                candidates.push(endpoint);
            }
        }
    }
    is_solved.iter().all(|&solved| solved).then_some(steps)
}

/// Returns each arc index with a requirement that the arc covers. `branch_counts` numbers the branches of each line
/// across functions.
fn map_arcs_to_requirements(
    graph: &FlowGraph,
    branch_counts: &mut BTreeMap<SourceLine, usize>,
) -> Vec<(usize, Requirement)> {
    let mut incoming_arcs = vec![Vec::new(); graph.block_count];
    let mut outgoing_arcs = vec![Vec::new(); graph.block_count];
    let mut requirements = Vec::new();
    for (index, arc) in graph.arcs.iter().enumerate() {
        incoming_arcs[arc.to].push(index);
        if !arc.is_fake {
            outgoing_arcs[arc.from].push(index);
        }
        if arc.from == 0 {
            requirements.push((index, Requirement::Function(graph.start.clone(), graph.name.clone())));
        }
    }

    // gcov assigns each block to its highest line. A line is covered if a block assigned to it is executed or, if it
    // has no assigned block, if any block that contains the line is executed.
    let mut assigned_blocks: BTreeMap<&SourceLine, Vec<usize>> = BTreeMap::new();
    let mut containing_blocks: BTreeMap<&SourceLine, Vec<usize>> = BTreeMap::new();
    for &BlockLines { block, ref lines } in &graph.block_lines {
        for line in lines {
            containing_blocks.entry(line).or_default().push(block);
        }
        if block == 0 || block + 1 == graph.block_count {
            continue;
        }
        let Some(line) = lines.iter().max() else { continue };
        assigned_blocks.entry(line).or_default().push(block);

        let mut branch_arcs = outgoing_arcs[block].clone();
        if branch_arcs.len() > 1 {
            branch_arcs.sort_by_key(|&arc| graph.arcs[arc].to);
            let branch_count = branch_counts.entry(line.clone()).or_default();
            for arc in branch_arcs {
                requirements.push((arc, Requirement::Branch(line.clone(), *branch_count)));
                *branch_count += 1;
            }
        }
    }

    for (&line, fallback_blocks) in &containing_blocks {
        for &block in assigned_blocks.get(line).unwrap_or(fallback_blocks) {
            for &arc in &incoming_arcs[block] {
                requirements.push((arc, Requirement::Statement(line.clone())));
            }
        }
    }
    requirements
}
