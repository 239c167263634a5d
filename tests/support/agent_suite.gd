extends "res://support/suite.gd"
## What the suites about agents extend.

const Arena := preload("res://support/tasks/arena.gd")
const CartPole := preload("res://support/tasks/cart_pole.gd")
const Probe := preload("res://support/probe_agent.gd")


func _init() -> void:
	Arena.seed_all(1)


func add_probe(title := "A", properties := {}, parent: Node = self) -> Probe:
	return add(Probe.new(), properties.merged({name = title}), parent)


## A trainer that only moves when it is stepped, unless `properties` say otherwise.
func add_trainer(properties := {}, parent: Node = self) -> PolicyTrainer:
	return add(PolicyTrainer.new(), properties.merged({auto_step = false}), parent)


## A runner of random actions that only moves when it is stepped, unless `properties` say otherwise.
func add_runner(properties := {}, parent: Node = self) -> PolicyRunner:
	var usual := {auto_step = false, plays_randomly = "policy" not in properties}
	return add(PolicyRunner.new(), properties.merged(usual), parent)


func add(node: Node, properties := {}, parent: Node = self) -> Node:
	parent.add_child(with(node, properties))
	return node


func with(object: Object, properties: Dictionary) -> Object:
	for property in properties:
		assert(property in object, property)
		object.set(property, properties[property])
	return object


func step(driver: Node, times: int) -> void:
	for _time in times:
		driver.step()


func ticks(count: int) -> void:
	for _tick in count:
		await get_tree().physics_frame


## The arguments of every emission from now on.
func watch(emitted: Signal) -> Array:
	var seen := []
	emitted.connect(func(...arguments): seen.append(arguments))
	return seen
