module subject

go 1.16
