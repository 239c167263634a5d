extends Node
## Opens the menu of demos or, where there is no window, learns the digits in the console.

const Console := preload("res://digits/console.gd")


func _ready() -> void:
	if DisplayServer.get_name() == "headless":
		add_child(Console.new())
	else:
		get_tree().change_scene_to_file.call_deferred("res://menu/menu.tscn")
