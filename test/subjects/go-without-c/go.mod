module gowithoutc

go 1.16
