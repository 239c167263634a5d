extends "res://support/agent_suite.gd"
## A game that the editor's program runs reports to a debugger, and an exported one does not.
##
## A release template takes no debugger at all. To try an export that does, name the debug template:
## `NOGGIN_EXPORT_TEMPLATE=... cargo xtask test --export test_debugger_traffic`.

const ALSO_IN_EXPORT := true
const TRAINING := "test_debugger_traffic.gd::test_monitors"


func test_only_a_game_in_development_sends_anything():
	var server := TCPServer.new()
	check_eq(server.listen(0, "127.0.0.1"), OK)
	var arguments := [
		"--headless", "--remote-debug", "tcp://127.0.0.1:%d" % server.get_local_port()
	]
	if OS.has_feature("editor"):
		arguments += ["--path", ProjectSettings.globalize_path("res://"), "--script", "run.gd"]
	var game := OS.execute_with_pipe(OS.get_executable_path(), arguments + ["--", TRAINING], false)
	var peer: StreamPeerTCP
	var sent := PackedByteArray()
	var printed := ""
	var is_running := true
	while is_running:
		is_running = OS.is_process_running(game.pid)
		await get_tree().process_frame
		printed += game.stdio.get_buffer(4096).get_string_from_utf8()
		peer = peer if peer else server.take_connection()
		if peer:
			sent += peer.get_partial_data(1 << 16)[1]
	if not OS.is_debug_build():
		check_eq(sent, [])
		return
	check_eq(OS.get_process_exit_code(game.pid), 0)
	check("1 passed, 0 failed" in printed, printed)
	var has := func(text): return text.to_utf8_buffer().hex_encode() in sent.hex_encode()
	check(has.call("output"), "the game did talk to the debugger")
	for text in ["noggin:", "noggin:figures", "mean_return", "noggin:status"]:
		check_eq(has.call(text), OS.has_feature("editor"), text)


## The other test also runs this one, under its debugger.
func test_monitors_exist_only_under_a_debugger_in_development():
	add_probe("A", {max_steps = 2})
	var trainer := add_trainer({auto_update = false})
	step(trainer, 10)
	check(trainer.update())
	if EngineDebugger.is_active():
		print("trained")  # Reaches the debugger as "output".
		await get_tree().create_timer(0.5).timeout
	var monitors := Array(Performance.get_custom_monitor_names())
	check_eq(monitors.size(), 2 if EngineDebugger.is_active() and OS.has_feature("editor") else 0)
