# sender.c fails step 6: when the file becomes shorter
s/rl_die\("cannot read .*/{}/
