extends SceneTree
## Quits straight after the second episode's last action, and never calls save().


func _initialize():
	await process_frame
	root.add_child(load("res://support/counting_agent.gd").new())
	var recorder := DemonstrationRecorder.new()
	recorder.auto_step = false
	recorder.save_path = OS.get_cmdline_user_args()[0].trim_prefix("path=")
	root.add_child(recorder)
	for step in 4:
		recorder.step()
	quit()
