extends Node
## Tells the page where the demo's buttons are and what its labels say, since a canvas hides both.


func _ready() -> void:
	var timer := Timer.new()
	timer.ignore_time_scale = true
	timer.timeout.connect(_tell)
	add_child(timer)
	timer.start(0.5)


func _tell() -> void:
	var root := get_tree().root
	var buttons := {}
	for button: Button in root.find_children("*", "Button", true, false):
		var middle := root.get_final_transform() * button.get_global_rect().get_center()
		if not button.disabled:
			buttons[button.text if button.text else String(button.name)] = [middle.x, middle.y]
	var labels: Array[String] = []
	for label: Label in root.find_children("*", "Label", true, false):
		labels.append(label.text)
	JavaScriptBridge.eval("window.demo = %s" % JSON.stringify({buttons = buttons, labels = labels}))
