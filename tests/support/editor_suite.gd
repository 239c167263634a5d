extends "res://support/suite.gd"
## What the suites that run inside the editor extend. They work its controls as a user would.

const WAIT_SECONDS := 60


## Checks that `condition` comes to hold.
func until(condition: Callable, message := "") -> bool:
	var place := _caller()
	var deadline := Time.get_ticks_msec() + WAIT_SECONDS * 1000
	while not condition.call():
		if Time.get_ticks_msec() > deadline:
			return check(false, "%s waited in vain %s" % [place, message])
		await get_tree().process_frame
	return check(true)


func frames(count := 3):
	for _frame in count:
		await get_tree().process_frame


## The nodes under `parent` whose script is this file of the addon's.
func scripted(parent: Node, file: String) -> Array:
	var script := load("res://addons/noggin/editor/" + file)
	var is_wanted := func(node):
		return node.get_script() == script and not node.is_queued_for_deletion()
	return parent.find_children("*", "", true, false).filter(is_wanted)


func named(parent: Node, title: String) -> Node:
	return parent.find_child(title, true, false)


## The text of every label under `parent` that is not hidden.
func texts(parent: Node) -> Array:
	var found := [parent.text] if parent is Label and parent.text else []
	for child in parent.get_children():
		if child is Control and child.visible:
			found += texts(child)
	return found


func with(object: Object, properties: Dictionary) -> Object:
	for property in properties:
		object.set(property, properties[property])
	return object


## A script as the editor holds a game's: loaded, but not run.
func script_of(source: String) -> GDScript:
	var script := GDScript.new()
	script.source_code = source
	check_eq(script.reload(), OK)
	return script


## Saves a scene of these nodes, opens it and returns its root.
func open_scene(nodes: Array) -> Node:
	var root: Node = with(Node.new(), {name = "Arena"})
	for node in nodes:
		root.add_child(node, true)
	for node in root.find_children("*", "", true, false):
		node.owner = root
	var packed := PackedScene.new()
	var path := "res://scene_%d.tscn" % Time.get_ticks_usec()
	packed.pack(root)
	root.free()
	ResourceSaver.save(packed, path)
	EditorInterface.inspect_object(null)
	EditorInterface.open_scene_from_path(path)
	await frames()
	return EditorInterface.get_edited_scene_root()


func history_of(object: Object) -> UndoRedo:
	var manager := EditorInterface.get_editor_undo_redo()
	return manager.get_history_undo_redo(manager.get_object_history_id(object))
