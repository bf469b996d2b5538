# receiver.c fails step 6: when the READ of a lent piece fails
/rl_check_wc\(/d
