# shellcheck shell=bash
# The step rule: which checks make up a step, what each builds on, and the state that follows.

source "$KIT/tests/engine/judge/diagnose.sh"
source "$KIT/tests/engine/judge/credit.sh"

# steps_plan SCOPE FILE: for the open lesson. SCOPE is in-order, each-program or private. Sets, for each
# check from 1, PLAN_NAME, PLAN_STEP and PLAN_AFTER, the checks that it builds on; and PLAN_TITLE for each step.
steps_plan() {
    local check other
    PLAN_NAME=() PLAN_STEP=() PLAN_AFTER=() PLAN_TITLE=()
    if [[ $1 == private ]]; then
        mapfile -t -O 1 PLAN_NAME < <(lesson_check_names "$2")
    else
        for check in "${!CHECKS[@]}"; do PLAN_NAME[check + 1]=${CHECKS[check]}; done
    fi
    [[ $1 != each-program ]] || credit_owners
    for check in "${!PLAN_NAME[@]}"; do
        PLAN_STEP[check]=$check PLAN_AFTER[check]=''
        [[ $1 != private ]] || { PLAN_TITLE[check]=${PLAN_NAME[check]} && continue; }
        PLAN_STEP[check]=${PLAN_NAME[check]%% *}
        PLAN_TITLE[PLAN_STEP[check]]=${STEPS[PLAN_STEP[check]]}
        for ((other = 1; other < check; other++)); do
            [[ $1 == each-program ]] && ! credit_related "${PLAN_STEP[other]}" "${PLAN_STEP[check]}" ||
                PLAN_AFTER[check]+=" $other"
        done
    done
}

# steps_blocker RESULTS CHECK: sets REPLY to the step of a failed check that this one builds on, if any.
steps_blocker() {
    local other
    for other in ${PLAN_AFTER[$2]}; do
        [[ ! -e $1/$other.failure ]] || { REPLY=${PLAN_STEP[other]} && return; }
    done
    return 1
}

# steps_any_left RESULTS CHECK: whether a later check is not blocked.
steps_any_left() {
    local check
    for ((check = $2 + 1; check <= ${#PLAN_NAME[@]}; check++)); do
        steps_blocker "$1" "$check" || return 0
    done
    return 1
}

# steps_passed RESULTS CHECK
steps_passed() {
    [[ ! -e $1/$2.unsure && $'\n'$(<"$1/tap")$'\n' == *$'\n'"ok $2 ${PLAN_NAME[$2]}"$'\n'* ]]
}

# steps_state SCOPE RESULTS STEP: sets REPLY to passed, or to "failed CHECK", "blocked STEP" or
# "not-judged CHECK". Only a plain "ok" is a pass. One of the kit's own checks must say why it did not pass.
steps_state() {
    local check state=passed tap
    tap=$'\n'$(<"$2/tap")$'\n'
    for check in "${!PLAN_NAME[@]}"; do
        ((PLAN_STEP[check] == $3)) || continue
        if [[ $1 == each-program ]]; then
            if steps_passed "$2" "$check" || credit_excused "$2" "$check"; then continue; fi
            ! credit_blocker "$2" "$check" || { REPLY="blocked $REPLY" && return; }
        else
            ! steps_blocker "$2" "$check" || { REPLY="blocked $REPLY" && return; }
            ! steps_passed "$2" "$check" || continue
        fi
        if [[ -s $2/$check.absent && $1 != private ]]; then
            state="not-judged $check"
        elif [[ -s $2/$check.failure || ($1 == private && $tap == *$'\n'?(not )"ok $check "*) ]]; then
            REPLY="failed $check"
            return
        else
            broken "lesson $NUMBER's check '${PLAN_NAME[check]}' did not run to its end" "$2/tap"
        fi
    done
    REPLY=$state
}

# steps_record SCOPE RESULTS SOURCES PROGRAMS SEED: prints the record, from what the checks left.
steps_record() {
    local step state detail
    [[ ! -s $2/broken ]] || { cat -- "$2/broken" >&2 && exit 125; }
    ! grep -qE '^not ok [0-9]+ (setup_file failed|bats-gather-tests)$' -- "$2/tap" || broken "Bats cannot load the checks" "$2/tap"
    record_put 0 format 1
    record_put 0 lesson "$LESSON"
    record_put 0 title "$TITLE"
    record_put 0 seed "$5"
    record_put 0 steps "${#PLAN_TITLE[@]}"
    for step in "${!PLAN_TITLE[@]}"; do
        steps_state "$1" "$2" "$step"
        read -r state detail <<<"$REPLY"
        record_put "$step" title "${PLAN_TITLE[step]}"
        record_put "$step" state "$state"
        [[ $1 != each-program || $state == passed ]] || credit_share "$2" "$step"
        case $state in
        blocked) record_put "$step" blocked_by "$detail" ;;
        not-judged) record_put "$step" reason "$(<"$2/$detail.absent")" ;;
        failed) diagnose "$step" "${PLAN_NAME[detail]}" "$2/$detail.failure" "$3" "$4" "$1" ;;
        esac
    done
}
