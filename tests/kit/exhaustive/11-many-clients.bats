#!/usr/bin/env bats
# Lesson 11's server on a bond. The lab's guest has no module for that, so the first run fetches the kernel again.

load ../kit
load ../host

# Puts the modules that a bond needs, and the guest lacks, into the file "modules", in loading order.
fetch_bonding() {
    in_kit 'kernel_prepare
        KERNEL_MODULES+=(bonding)
        kernel_choose ""
        for module in "$REPLY"/modules/*; do
            [[ -e $KERNEL_DIR/modules/${module##*/} ]] || echo "$module"
        done >modules'
}

@test "lesson 11: the server keeps listening, and hangs up on nobody, when a bond changes to its other link" {
    cc -I"$KIT/include" -o server "$KIT/solutions/11-many-clients/server.c" -lrdmacm -libverbs
    cc -I"$KIT/include" -o failover "$KIT/tests/kit/claims/failover.c" -lrdmacm -libverbs
    fetch_bonding
    # rdma_cm reports the change only if the bond's hardware address changes too.
    export BOND='for module in /*.ko; do insmod "$module"; done
        echo active-backup >/sys/class/net/bond0/bonding/mode
        echo active >/sys/class/net/bond0/bonding/fail_over_mac
        for link in first second; do
            ip link add name $link type veth peer name $link-end
            ip link set $link-end up
            ip link set $link master bond0
        done
        ip address add 198.51.100.1/24 dev bond0
        ip link set bond0 up
        rdma link add bonded type rxe netdev bond0'
    in_kit 'source "$KIT/tests/verbcheck/verbcheck.sh"
        lab_clock counted; lab_prepare; verbcheck_library
        launch_checked traced "$REPLY" TRACE=1
        while read -r module; do puts+=(--put "$module" "/${module##*/}"); done <modules
        lab_start
        lab_job bond "${puts[@]}" --uid 0 --exec 3 sh -ec "$BOND"
        lab_job results --put server /server --put failover /failover \
            --name server "${traced[@]}" --background --exec 2 /server 198.51.100.1 \
            --name clients --uid 0 --after-listen --exec 3 /failover 198.51.100.1 second'
    run -0 cat bond/program.err results/*.{out,err}
    has 'after: 3 + 4 = 7'
    # One event is the listener's, and one the first client's. On rxe that client's QP loses its GID
    # entry and can no longer send, so only the trace shows that the server did not hang up.
    run -0 sed -En 's/^(rdma_accept|rdma_disconnect) .*/\1/p; s/^rdma_get_cm_event .*(ADDR_CHANGE).*/\1/p' results/server.report
    [[ ${lines[*]:0:4} == 'rdma_accept ADDR_CHANGE ADDR_CHANGE rdma_accept' ]]
}
