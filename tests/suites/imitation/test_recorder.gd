extends "res://support/suite.gd"

const CountingAgent := preload("res://support/counting_agent.gd")
const ChildGodot := preload("res://support/child_godot.gd")
const SAMPLE := "res://fixtures/demonstrations/counting.json"

var agent: Node
var recorder: DemonstrationRecorder
var path: String


## As Godot RL Agents' controllers are written for recording.
class Controller:
	extends Node2D
	var heuristic := "human"
	var done := false
	var moves := 0

	func _init():
		add_to_group("AGENT")

	func get_obs():
		return {"obs": [moves]}

	func get_action_space():
		return {"move": {"size": 1, "action_type": "continuous"}}

	func set_action(action = null):
		moves += 1 if action == null else 100
		done = moves == 2

	func get_action():
		return [moves / 4.0]


func begin(with: Node = CountingAgent.new()) -> void:
	path = scratch_dir().path_join("shown.json")
	agent = with
	recorder = DemonstrationRecorder.new()
	recorder.auto_step = false
	add_child(agent)
	add_child(recorder)


func steps(count: int) -> void:
	for step in count:
		recorder.step()


func episodes_in(file: String) -> Array:
	return JSON.parse_string(FileAccess.get_file_as_string(file))


func test_it_plays_and_writes_the_sample_file():
	begin()
	steps(5)
	check_eq(agent.acted.slice(0, 3), [[0, -0.5], [1, 0.5], [0, -0.5]])
	check_eq([recorder.episodes, recorder.save(path)], [2, OK])
	check_eq(FileAccess.get_file_as_string(path), FileAccess.get_file_as_string(SAMPLE))


func test_an_episode_counts_from_the_moment_that_it_ends():
	begin()
	recorder.save_path = path
	steps(4)
	check(recorder.discard_last_episode())
	check_eq(episodes_in(path), episodes_in(SAMPLE).slice(0, 1))
	steps(2)
	recorder.save(path)
	check_eq(episodes_in(path)[1][0], [[2, 0], [2, 1], [2, 1]], "a stand-in")
	steps(1)
	recorder.save(path)
	check_eq(episodes_in(path)[1][0], [[2, 0], [2, 1], [2, 2]], "the true last observation")
	check_eq(range(3).map(func(_time): return recorder.discard_last_episode()), [true, true, false])
	check_eq(episodes_in(path), [])


func test_episodes_outlive_their_agent():
	begin()
	steps(4)
	agent.free()
	steps(1)
	recorder.save(path)
	check_eq(episodes_in(path).map(func(episode): return episode[1].size()), [2, 2])


func test_each_run_of_the_game_adds_to_the_file():
	path = scratch_dir().path_join("new folder/shown.json")
	for run in 2:
		var result := ChildGodot.run("res://support/record_and_quit.gd", ["path=" + path])
		check_eq(result.exit_code, 0)
		check_eq(episodes_in(path).size(), 2 * run + 2)


func test_unsaved_episodes_are_rescued_when_the_game_quits():
	var lines: Array = ChildGodot.run("res://support/record_and_quit.gd", ["path="]).lines
	var named := RegEx.create_from_string("user://\\S+json").search("\n".join(lines))
	if check(named != null, str(lines)):
		check_eq(episodes_in(named.get_string()).size(), 2)
		DirAccess.remove_absolute(named.get_string())


func test_a_file_of_something_else_is_never_overwritten_unasked():
	for text in ['{"level": 3}', "[[[[1],[2]],[[0]]]]"]:
		begin()
		FileAccess.open(path, FileAccess.WRITE).store_string(text)
		recorder.save_path = path
		steps(9)
		expect_error(["save_path", "shown.json"])
		check_eq(recorder.save(scratch_dir().path_join("other.json")), OK)
		recorder.free()
		agent.free()
		check_eq(FileAccess.get_file_as_string(path), text)


func test_a_controller_acts_on_its_own_input():
	begin(Controller.new())
	steps(3)
	recorder.save(path)
	check_eq(episodes_in(path), [[[[0], [1], [1]], [[0.25], [0.5]]]])
	check_eq([agent.heuristic, agent.moves], ["demo_record", 3])


func test_a_bad_action_is_named_once_and_never_played():
	var cases := {
		"takes 2": [0], "from 0 to 2": [3, 0], "NaN": [0, NAN], "forbids": [1, 0], "String": "left"
	}
	for fragment in cases:
		begin()
		agent.mask = PackedByteArray([1, 0, 1])
		agent.shown = cases[fragment]
		steps(3)
		expect_error(["DemonstrationRecorder", "_demonstrate", fragment])
		check_eq(agent.acted, [])
		check(recorder.save(path) != OK)
		expect_error(["no episode has finished"])
		recorder.free()
		agent.free()
