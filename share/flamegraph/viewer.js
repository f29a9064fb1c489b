// The viewer starts here. Without it the file is a still picture.
