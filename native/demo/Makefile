OUT := ../../dist/native
# The flags are the point of the demo, so CFLAGS does not change them.
FLAGS := -O2 -D_GNU_SOURCE -Wall -Wextra -fno-optimize-sibling-calls

$(OUT)/unspool-demo: main.c no-frame-pointer.c no-table.c demo.h Makefile
	mkdir -p $(OUT)
	$(CC) $(FLAGS) -g -fomit-frame-pointer -c no-frame-pointer.c -o $(OUT)/demo-no-frame-pointer.o
	$(CC) $(FLAGS) -fno-asynchronous-unwind-tables -fno-unwind-tables -c no-table.c \
		-o $(OUT)/demo-no-table.o
	$(CC) $(FLAGS) -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -pthread main.c \
		$(OUT)/demo-no-frame-pointer.o $(OUT)/demo-no-table.o -o $@
