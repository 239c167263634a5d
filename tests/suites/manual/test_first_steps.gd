extends "res://support/suite.gd"
## Follows the README and the tutorial, with their own code blocks and tables of nodes.

var _repository := ProjectSettings.globalize_path("res://").path_join("..")


func _init():
	seed(OS.get_environment("NOGGIN_DEMO_SEED").to_int())
	Noggin.seed(randi())


func test_the_readme_network_learns_xor():
	var source = _blocks(_page("README.md"))[0].replace("print(", "set_meta('printed', ")
	var node = _script(source).new()
	add_child(node)
	check_close(node.get_meta("printed"), [1.0], 0.05)


func test_the_readme_agent_learns_and_then_plays():
	var agent = _script(_blocks(_page("README.md"))[1]).new()
	add_child(agent)
	var trainer = agent.get_child(0)
	trainer.speed_up = 500
	var first = await trainer.progressed
	check(first.mean_return < 50, str(first))
	await trainer.finished
	await agent.episode_finished
	var played = await agent.episode_finished
	# Reaching the goal earns 230.
	check(played[1] >= 229 and played[2] < 70, str(played))


func test_the_tutorial_agent_learns_and_then_chases_the_mouse():
	var folder := scratch_dir()
	var page := _page("docs/tutorial.md").replace("res://", folder + "/")
	var blocks := _blocks(page.replace("get_tree().quit()", "pass"))
	check_eq(blocks.size(), 3, "every block must be run")
	var scripts := {"chaser.gd": blocks[0], "arena.gd": blocks[1], "game.gd": blocks[2]}
	var tables := page.split("| Name | Type | Script | In the inspector |\n|---|---|---|---|\n")

	var arena := _scene(tables[1], scripts, folder)
	add_child(arena)
	var trainer = arena.get_node("PolicyTrainer")
	var returns := []
	trainer.progressed.connect(func(metrics): returns.append(metrics.mean_return))
	trainer.speed_up = 500
	await trainer.finished
	check(returns[0] < 0.6 and returns[-1] > 1.6, str(returns))
	arena.queue_free()

	var game := _scene(tables[2], scripts, folder)
	add_child(game)
	var chaser = game.get_node("Chaser")
	var nearest := INF
	# Without a window the mouse rests in a corner, so the game moves away from it.
	get_viewport().canvas_transform.origin = Vector2(-300, -200)
	for _tick in 120:
		await get_tree().physics_frame
		nearest = minf(nearest, chaser.position.distance_to(game.get_global_mouse_position()))
	get_viewport().canvas_transform = Transform2D.IDENTITY
	check(nearest < 40, str(nearest))


func _page(path: String) -> String:
	return FileAccess.get_file_as_string(_repository.path_join(path)).replace("\r", "")


func _blocks(page: String) -> Array:
	var found := RegEx.create_from_string("(?s)```gdscript\n(.*?)```").search_all(page)
	return found.map(func(block): return block.get_string(1))


func _script(source: String) -> GDScript:
	var script := GDScript.new()
	script.source_code = source
	check_eq(script.reload(), OK)
	return script


func _scene(table: String, scripts: Dictionary, folder: String) -> Node:
	var root: Node
	for row in table.get_slice("\n\n", 0).replace("`", "").split("\n"):
		var cells = Array(row.split("|")).map(func(cell): return cell.strip_edges())
		var node: Node = ClassDB.instantiate(cells[2])
		node.name = cells[1]
		if cells[3]:
			node.set_script(_script(scripts[cells[3]]))
		for setting in cells[4].split(", ", false):
			var property = setting.get_slice(": ", 0).to_snake_case()
			var value = setting.get_slice(": ", 1)
			check(property in node, property)
			node.set(
				property, int(value) if value.is_valid_int() else load(folder.path_join(value))
			)
		if root:
			root.add_child(node)
		else:
			root = node
	return root
