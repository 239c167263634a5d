extends "res://support/suite.gd"
## Builds small physics scenes.


## Adds `owner`, a StaticBody by default, with one shape of this class and these properties.
func place(shape_class: String, properties: Dictionary, at, owner_class := "StaticBody") -> Node:
	var suffix := shape_class.right(2)
	var shape = make(shape_class, properties)
	var collider = make(owner_class + suffix, {"position": at})
	collider.add_child(make("CollisionShape" + suffix, {"shape": shape}))
	add_child(collider)
	return collider


func sensor(sensor_class: String, properties: Dictionary, parent: Node = null) -> Node:
	if parent == null:
		parent = make("Node" + sensor_class.right(2), {})
		add_child(parent)
	var made = make(sensor_class, properties)
	parent.add_child(made)
	return made


func make(engine_class: String, properties: Dictionary) -> Object:
	var object = ClassDB.instantiate(engine_class)
	for property in properties:
		object.set(property, properties[property])
	return object


## Waits until the physics server has every change.
func settle() -> void:
	await get_tree().physics_frame
	await get_tree().physics_frame
