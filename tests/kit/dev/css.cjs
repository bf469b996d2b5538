// css.cjs FILE...: reports bad syntax, unknown properties and wrong values in style sheets. A browser drops these in silence.
const { readFileSync } = require("node:fs");
const { generate, lexer, parse, walk } = require("css-tree");

// CSSTree cannot judge a value that has one of these in it.
const COMPUTED = /\b(var|clamp)\(/;

for (const file of process.argv.slice(2)) {
    const report = (line, error) => {
        console.error(`${file}:${line}: ${error.message}`);
        process.exitCode = 1;
    };
    const sheet = parse(readFileSync(file, "utf8"), { positions: true, onParseError: (error) => report(error.line, error) });
    walk(sheet, (node) => {
        if (node.type !== "Declaration" || node.property.startsWith("--")) return;
        const error = COMPUTED.test(generate(node.value)) ? lexer.checkPropertyName(node.property) : lexer.matchDeclaration(node).error;
        if (error) report(node.loc.start.line, error);
    });
}
