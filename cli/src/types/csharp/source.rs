//! C# source text, with its braces and indents.

const INDENT: &str = "    ";

#[derive(Default)]
pub struct Source {
    lines: Vec<String>,
    depth: usize,
}

impl Source {
    pub fn line(&mut self, line: impl AsRef<str>) {
        let indented = INDENT.repeat(self.depth) + line.as_ref();
        self.lines.push(indented.trim_end().to_owned());
    }

    pub fn summary(&mut self, text: &str) {
        self.line(format!("/// <summary>{text}</summary>"));
    }

    /// An empty line, unless a block has just begun or there is one already.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|last| !["", "{"].contains(&last.trim())) {
            self.line("");
        }
    }

    pub fn open(&mut self, header: impl AsRef<str>) {
        self.gap();
        self.line(header);
        self.line("{");
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    pub fn finish(self) -> String {
        self.lines.join("\n")
    }
}
