use std::{
    fmt::Display,
    thread,
    time::{Duration, Instant},
};

use fend_core::{Context, Interrupt};

/// The parser recurses deeply for each bracket, so this many characters need this much stack.
const MAX_CHARS: usize = 120;
const STACK_BYTES: usize = 64 << 20;
const MAX_DIGITS: usize = 60;
const PATIENCE: Duration = Duration::from_millis(500);
/// The calculator is a whole language, with functions that can recurse. Only these are let through.
const WORDS: [&str; 15] = [
    "abs", "cbrt", "ceil", "cos", "e", "floor", "ln", "log", "mod", "of", "pi", "round", "sin",
    "sqrt", "tan",
];

struct Until(Instant);

impl Interrupt for Until {
    fn should_interrupt(&self) -> bool {
        Instant::now() > self.0
    }
}

pub(super) fn calculate(expression: &str) -> Result<String, String> {
    let expression = expression.to_lowercase().replace('×', "*").replace('÷', "/");
    if expression.len() > MAX_CHARS {
        return Err(format!("the sum is longer than {MAX_CHARS} characters"));
    }
    let is_symbol = |c: char| c.is_ascii_digit() || " +-*/^%!().,".contains(c);
    let mut words = expression.split(is_symbol).filter(|word| !word.is_empty());
    if let Some(word) = words.find(|word| !WORDS.contains(word)) {
        return Err(format!("{word:?} is not arithmetic: use numbers, + - * / ^ % and brackets"));
    }
    let query = format!("({expression}) * 1 to 6 dp");
    let until = Until(Instant::now() + PATIENCE);
    let evaluate = || {
        let result = fend_core::evaluate_with_interrupt(&query, &mut Context::new(), &until);
        result.map(|result| result.get_main_result().to_string())
    };
    let result = thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, evaluate);
        worker.map_err(report_failure)?.join().map_err(|_| report_failure("it panicked"))?
    });
    match result {
        Ok(number) if number.len() <= MAX_DIGITS => Ok(number.replace("approx.", "about")),
        Err(error) if !until.should_interrupt() => Err(error),
        _ => Err("that number is too large".into()),
    }
}

/// Logs `cause`, and returns an error that can be read aloud.
pub(super) fn report_failure(cause: impl Display) -> String {
    tracing::warn!("the calculator failed: {cause}");
    "the calculator failed".into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_are_exact_and_the_rest_is_refused() {
        for (expression, expected) in [
            ("12 * 7", Ok("84")),
            ("0.1 + 0.2", Ok("0.3")),
            ("-2^2", Ok("-4")),
            ("10 / 3", Ok("about 3.333333")),
            ("sqrt(144)", Ok("12")),
            ("15% of 80", Ok("12")),
            ("17 % 5", Ok("2")),
            ("1,000 × 3", Ok("3000")),
            ("1 / 0", Err("division by zero")),
            ("10^100", Err("too large")),
            ("(x: x x)(x: x x)", Err("not arithmetic")),
        ] {
            match (calculate(expression), expected) {
                (Ok(result), Ok(expected)) => assert_eq!(result, expected),
                (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
                (result, _) => panic!("{expression}: {result:?}"),
            }
        }
        assert_eq!(calculate(&format!("{}1{}", "(".repeat(59), ")".repeat(59))).unwrap(), "1");
    }
}
