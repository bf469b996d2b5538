// build.py puts the search index (__index) and the text of the theme's worker (__worker) above
// this. These lines hand both to the theme, which would otherwise fetch them.
/* global __index, __worker */
window.__search = {
    index: Promise.resolve(__index),
    // A pasted call or error line is just its words, and RETRY_EXC finds IBV_WC_RETRY_EXC_ERR.
    transform: (query) =>
        (query.match(/\w+/g) || []).map((word) => (/^[A-Z]+_/.test(word) ? `*${word}` : word)).join(" "),
};

window.Worker = class extends Worker {
    constructor() {
        super(URL.createObjectURL(new Blob([__worker], { type: "text/javascript" })));
    }
};
