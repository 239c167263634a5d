extends "rule.gd"
## Reports where one of G-Mind's corrected bugs gives other numbers.

const MSE_NOTE := (
	"MSELoss's gradient is now that of the mean, so it is %s times smaller than G-Mind's."
	+ " Multiply the learning rate by that factor to train as before."
)
const CLIP_NOTE := (
	"Gradients are now scaled by max_norm / norm where norm > max_norm. G-Mind used the squared norm"
	+ " in both places, so a clipped step is larger than before by the factor norm."
)
const LOAD_NOTE := "`load_model` now replaces the network's layers. G-Mind added to them."


func visit(node: Syntax) -> void:
	if node.kind != Kind.CALL:
		return
	var callee := node.children[0]
	match callee.text:
		"forward" when node.arguments().size() == 2:
			var owner := _program.owner_of(callee)
			if owner == "MSELoss" or (owner == Program.UNSURE and _program.uses("MSELoss")):
				_visit_loss(node)
		"clip_gradients" when _program.owner_of(callee):
			_note(callee, CLIP_NOTE)
		"load_model" when _program.owner_of(callee) == "Sequential":
			if Types.starting_with(_program.receiver_types(callee), "="):
				_note(callee, LOAD_NOTE)


func _visit_loss(call: Syntax) -> void:
	var widths := Types.starting_with(
		Types.union(call.children[1].types, call.children[2].types), "="
	)
	if Types.UNKNOWN_WIDTH in widths:
		widths.remove_at(widths.find(Types.UNKNOWN_WIDTH))
	if widths.size() != 1:
		_note(call.children[0], MSE_NOTE % "(number of outputs)")
	elif widths[0] != "=1":
		_note(call.children[0], MSE_NOTE % widths[0].substr(1))
