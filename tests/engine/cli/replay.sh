# shellcheck shell=bash disable=SC2034 # the RUN_ variables are for run.sh
# make replayN: of the lesson's programs together, or with FAILED=1 of the scene in which a check fails.

source "$KIT/tests/engine/judge/judge.sh"
source "$KIT/tests/engine/judge/progress.sh"

command_replay() {
    lab_choose
    lab_is_native || RUN_CLOCK=counted
    [[ ! ${1:-} =~ ^0+$ ]] || { replay_demo && return; }
    lesson_open "${1:-}"
    [[ ${FAILED:-0} == 0 ]] || { replay_failure && return; }
    RUN_REPLAY=build/$(try_folder)/replay.html RUN_TITLE=$TITLE
    [[ $(try_folder) == lessons/* ]] || RUN_TITLE+=' (the solution)'
    command_try "$1"
}

# Lesson 0's is the demo, as a handout plays it, so that it shows no solution.
replay_demo() {
    RUN_REPLAY=build/replay0.html RUN_TITLE='Lesson 0: adding two numbers' RUN_WATCHER=check RUN_COUNT=2
    RUN_ABOUT='The client WRITEs 123 into the memory of the server and SENDs 567. The server SENDs back the sum.'
    disk_course_folder build
    demo_load
    demo_peers
}

# replay_moment RESULTS: sets REPLY to the time at which the subject went wrong: its first finding, the record
# that the check was looking at, the last call that failed, where it was stopped, or else the scene's end.
replay_moment() {
    local seen=${NOTE[seen]:-} records=$1/${NOTE[subject]}.stamped
    [[ $seen =~ ^[1-9][0-9]*$ ]] || seen=0
    REPLY=$(LC_ALL=C awk -v seen="$seen" '
        $2 !~ /^(inner|landed|full)$/ { count++ }
        !sub(/^@time=/, "", $1) { next }
        $2 == "finding" && !found { found = $1 }
        count == seen && !looked { looked = $1 }
        $2 == "explain" || ($2 ~ /^(crash|blocked)$/ && !failed) { failed = $1 }
        END { print found ? found : looked ? looked : failed }' "$records")
    [[ -n $REPLY ]] || REPLY=$(awk -v name="${NOTE[subject]}" '$2 == name && $3 == "end" { print $1 }' "$1/timed.log")
    [[ $REPLY =~ ^[0-9]+ ]] && REPLY=${BASH_REMATCH[0]} || REPLY=0
}

# replay_mark_failure RESULTS RECORD STEP: leaves the event at which the page opens. A faulty starter's faults
# are for the student to find, so there the checker's words go.
replay_mark_failure() {
    local -A it=()
    record_step "$2" "$3" it
    replay_moment "$1"
    report_diagnosis it | jq -Rs --argjson time "$REPLY" --arg process "${NOTE[subject]}" \
        '{kind: "failure", time: $time, process: $process, text: .}' >"$1/failure.json"
    [[ $STARTER != faulty ]] || LC_ALL=C sed -Ei '/^@[^ ]* (finding|note|explain) /d' "$1"/*.stamped
}

# The checks record nothing, since that would slow them. So they run again, with the same seed, and record one scene.
replay_failure() {
    local record step scene key value results cast file=build/lessons/$LESSON/replay.html
    [[ ${SOLUTION:-0} == 0 && -z ${ARGS:-}${SERVER_ARGS:-}${LOSS:-}${DELAY:-}${CUT_AFTER:-}${MEND_AFTER:-} ]] ||
        refuse "FAILED=1 replays your programs as the check ran them, so it takes no SOLUTION, ARGS or fault of the link"
    if ! { progress_known && record=$REPLY && record_get "$record" 0 seed && [[ ${SEED:-$REPLY} == "$REPLY" ]]; }; then
        progress_judge
        record=$REPLY
    fi
    record_first "$record" failed || refuse "no check of lesson $NUMBER fails; make replay$NUMBER without FAILED=1 shows your programs together"
    step=$REPLY
    record_get "$record" "$step" scene
    scene=$REPLY
    [[ -n $scene ]] || refuse "step $step fails without running a program, so there is nothing to replay; make lesson$NUMBER says why"
    record_get "$record" 0 seed
    SEED=$REPLY
    replay_prepare "$file"
    lab_scratch
    results=$LAB_DIR/scene
    RDMALAB_RECORD=$scene RDMALAB_RECORD_TO=$results judge "lessons/$LESSON"
    record=$REPLY
    [[ -f $results/timed.log ]] || { report "$record" && say "this time an earlier check failed, so the failure depends on timing. Try again" && exit 1; }
    declare -gA NOTE=()
    [[ ! -f $results/note ]] || while read -r key value; do NOTE[$key]=$value; done <"$results/note"
    if [[ ${NOTE[scene]:-} == "$scene" ]] && record_first "$record" failed && ((REPLY == step)); then
        replay_mark_failure "$results" "$record" "$step"
    else
        REPLAY_NOTICES=("Step $step did not fail in this run. Its failure depends on timing or on a random key, and recording changes both.")
        say "${REPLAY_NOTICES[0]}"
    fi
    read -ra cast <"$results/cast"
    read -ra FAULTS <<<"$(grep -aoE -- ' --delay [0-9]+ ' "$results/words" || true)"
    VERBCHECK_BINARIES=$PWD/build/lessons/$LESSON replay_run "$results" "$TITLE" \
        "Step $step, ${STEPS[step]}, as its check runs it with SEED=$SEED. A peer is the course's test program." "${cast[@]}" >"$LAB_DIR/runs"
    replay_write "$file" "$TITLE" "$LAB_DIR/runs"
}
