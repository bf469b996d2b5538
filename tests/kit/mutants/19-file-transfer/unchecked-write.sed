# receiver.c fails step 6: when only 32 KiB of the file's 64 KiB can be written
s/rl_die\("cannot write .*/{}/
