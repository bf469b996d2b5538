#!/usr/bin/env bats
# What the lessons' pages say, where neither a check nor a pitfall's demo shows it.

load kit

@test "lesson 9: the client's QP gets the read depths that the server asked for, also above its offer" {
    cc -I"$KIT/include" -o depths "$KIT/tests/kit/claims/depths.c" -lrdmacm -libverbs
    run -0 "$RDMALAB" run --counted -- ./depths more_than_offered </dev/null
    has 'client: the QP has max_rd_atomic 2, max_dest_rd_atomic 4'
    has 'server: its buffer holds "hello"'
}

# Without the barrier, GCC 12 reads the key's first byte again at -O2. "-z now" keeps the loader out of the steps.
@test "lesson 14: the server stores the head that it checked, whenever a WRITE changes the inbox" {
    cc -O2 -Wl,-z,now -I"$KIT/include" -o inbox "$KIT/tests/kit/claims/inbox.c" -lrdmacm -libverbs
    run -0 timeout 120 ./inbox
}
