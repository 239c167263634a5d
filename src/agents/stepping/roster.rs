//! Which driver takes which agent: the nearest whose name matches, and only that one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use godot::prelude::*;
use parking_lot::Mutex;

use crate::agents::learning_agent::{DEFAULT_POLICY_NAME, Marks};

pub const GROUP: &str = "AGENT";

struct Claim {
    driver: InstanceId,
    policy_name: String,
}

/// The drivers in the tree, under their parents.
static CLAIMS: Mutex<Option<HashMap<InstanceId, Vec<Claim>>>> = Mutex::new(None);
static CHANGES: AtomicU64 = AtomicU64::new(0);

/// Has every driver look for its agents again before its next step.
pub fn scene_changed() {
    CHANGES.fetch_add(1, Relaxed);
}

/// Differs from before if a driver's agents may.
pub fn version(driver: &Gd<Node>, group: &StringName) -> (u64, i32) {
    // Godot RL Agents' controllers come and go without telling us.
    (CHANGES.load(Relaxed), driver.get_tree().get_node_count_in_group(group))
}

fn scope(driver: &Gd<Node>) -> Gd<Node> {
    driver.get_parent().unwrap_or_else(|| driver.clone())
}

/// Notes the name that a driver in the tree takes agents by, or with `None` that it is leaving.
pub fn claim(driver: &Gd<Node>, policy_name: Option<String>) {
    let (parent, driver) = (scope(driver).instance_id(), driver.instance_id());
    let mut all = CLAIMS.lock();
    let all = all.get_or_insert_default();
    let claims = all.entry(parent).or_default();
    claims.retain(|claim| claim.driver != driver);
    claims.extend(policy_name.map(|policy_name| Claim { driver, policy_name }));
    if claims.is_empty() {
        all.remove(&parent);
    }
    scene_changed();
}

fn driver_of(agent: &Gd<Node>) -> Option<InstanceId> {
    let name = match Marks::of(agent) {
        Some(marks) => marks.policy_name.borrow().clone(),
        None => Some(agent.get("policy_name"))
            .filter(|name| !name.is_nil())
            .map_or_else(|| DEFAULT_POLICY_NAME.into(), |name| name.to_string()),
    };
    let all = CLAIMS.lock();
    std::iter::successors(Some(agent.clone()), |node| node.get_parent()).find_map(|ancestor| {
        let claims = all.as_ref()?.get(&ancestor.instance_id())?;
        let named = |name: &str| claims.iter().find(|claim| claim.policy_name == name);
        Some(named(&name).or_else(|| named(""))?.driver)
    })
}

/// In the scene's order.
pub fn agents_of(driver: &Gd<Node>) -> Vec<Gd<Node>> {
    // Walking the driver's own branch keeps a driver per enemy from costing enemies squared.
    fn collect(
        node: Gd<Node>,
        group: &StringName,
        budget: &mut usize,
        found: &mut Vec<Gd<Node>>,
    ) -> Option<()> {
        *budget = budget.checked_sub(1)?;
        let children = node.get_children();
        found.extend(node.is_in_group(group).then_some(node));
        children.iter_shared().try_for_each(|child| collect(child, group, budget, found))
    }
    let (tree, group) = (driver.get_tree(), StringName::from(GROUP));
    let (mut budget, mut found) =
        ((tree.get_node_count_in_group(&group) as usize).min(256), Vec::new());
    if collect(scope(driver), &group, &mut budget, &mut found).is_none() {
        found = tree.get_nodes_in_group(&group).iter_shared().collect();
    }
    found.retain(|agent| agent.is_inside_tree() && driver_of(agent) == Some(driver.instance_id()));
    found
}

/// How an error names an agent.
pub fn label(agent: &Gd<Node>) -> String {
    match agent.is_inside_tree() {
        true => format!("the agent {}", agent.get_path()),
        false => format!("the agent {}", agent.get_name()),
    }
}
