# shellcheck shell=bash
# The judge's record, and how to read it. Each line is STEP, KEY and VALUE, with a tab between them.
#
# Step 0 is the whole run: format (1), lesson (05-add), title, seed, steps (how many). Each step has:
#   title
#   state       passed, failed, blocked or not-judged
#   blocked_by  if blocked: the step that failed, on which it builds
#   reason      if not judged: what this lab lacks
#   share       for the grader, such as 1/2: how many of the programs that have this step got it right
# A failed step has those of the following that are known. A place is FILE:LINE, or FILE alone.
#   kind        todo (the step todo_step is not written), signal (number signal), hang, flood, finding (the
#               checker's), wrong, missed, leak, unbuilt (the grader could not build the program), or plain
#               (a private check that gave no reason)
#   program     the student's program that the check was about
#   scene       the name of the scene that it looked at, unless the record is for the grader
#   expected, observed   the check's own words
#   stopped_in, stopped_at   the call and the place at which the program ended or was stopped
#   looping     1 if it was using the CPU when it was stopped, and not asleep
#   wanted, nearest   a line that was due, and the most similar one that was printed; printer is who printed it
#   swapped     "A B": two values of this failure that are the same bytes in reverse order
#   warning     one for each of the compiler's, at most three
#   abandoned   1 if it was stopped there because the other side had failed
#   pitfall     the likeliest; suspects has all, with commas between
#   cause, cause_at   the reason that the checker or the check gives, and its place
#   place       what to edit
#   read        the step's section; pages has one for each suspect, with spaces between
#   demo        1 if the pitfall can be run, and is of this lesson or an earlier one
#   output      "NAME LINE", for each process's last lines; cut, "NAME COUNT", comes first if there were more

# record_put STEP KEY VALUE: prints the line, unless the value is empty.
record_put() {
    [[ -z $3 ]] || printf '%s\t%s\t%s\n' "$1" "$2" "${3//[[:cntrl:]]/?}"
}

# record_get RECORD STEP KEY: sets REPLY to the value, or to nothing.
record_get() {
    REPLY=''
    [[ ! $'\n'$1 =~ $'\n'$2$'\t'$3$'\t'([^$'\n']*) ]] || REPLY=${BASH_REMATCH[1]}
}

# record_step RECORD STEP ARRAY: fills that associative array with the step's keys.
record_step() {
    local -n record_keys=$3
    local step key value
    record_keys=()
    while IFS=$'\t' read -r step key value; do
        # shellcheck disable=SC2034,SC2004 # the array is the caller's, and associative
        [[ $step != "$2" ]] || record_keys[$key]=$value
    done <<<"$1"
}

# record_first RECORD STATES: sets REPLY to the first step in one of these states, such as 'failed|blocked'.
# Returns 1 if there is none.
record_first() {
    [[ $1 =~ $'\n'([0-9]+)$'\tstate\t'($2)($'\n'|$) ]] && REPLY=${BASH_REMATCH[1]}
}

# record_passed RECORD: sets REPLY to the number of steps that pass in a row from the first.
record_passed() {
    if record_first "$1" 'failed|blocked|not-judged'; then REPLY=$((REPLY - 1)); else record_get "$1" 0 steps; fi
}

# record_stuck_at RECORD: sets REPLY to the step to work on. Where a lab cannot check a step, a later one
# may fail for want of it.
record_stuck_at() {
    local step
    record_first "$1" failed || { record_passed "$1" && REPLY=$((REPLY + 1)) && return; }
    step=$REPLY
    record_get "$1" "$step" todo_step
    REPLY=${REPLY:-$step}
}
