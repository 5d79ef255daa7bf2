/// `java.util.Map$Entry[]` becomes `Map$Entry[]`, and a lambda's class loses its serial number and address.
pub fn simple_name(class: &str) -> &str {
    let class = class.find("$$Lambda").map_or(class, |at| &class[..at + "$$Lambda".len()]);
    class.rsplit_once('.').map_or(class, |(_, simple)| simple)
}

/// Empty for the unnamed package and for arrays of primitives.
pub fn package_of(class: &str) -> &str {
    let outer = class.split('$').next().filter(|outer| !outer.ends_with('.')).unwrap_or(class);
    outer.rsplit_once('.').map_or("", |(package, _)| package)
}

pub fn is_jdk_class(class: &str) -> bool {
    ["java.", "javax.", "jdk.", "sun.", "com.sun."].iter().any(|prefix| class.starts_with(prefix))
}

/// Puts `*` for each number, hash or UUID, so that the names of like things become equal.
pub fn without_numbers(name: &str) -> String {
    let mut plain = String::with_capacity(name.len());
    for piece in name.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
        let (word, separator) = piece.split_at(piece.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(piece.len()));
        let digit_runs = word.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
        let is_hex = word.trim_start_matches("0x").chars().all(|c| c.is_ascii_hexdigit());
        if (is_hex && digit_runs > 0) || digit_runs > 2 {
            plain.push('*');
        } else {
            for c in word.chars() {
                if !c.is_ascii_digit() {
                    plain.push(c);
                } else if !plain.ends_with('*') {
                    plain.push('*');
                }
            }
        }
        plain.push_str(separator);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn like_names_become_equal() {
        let names =
            ["pool-12-thread-3", "Job299", "build_7hq3k2x9f", "X$$Lambda.0x00007f3a", "main"].map(without_numbers);
        assert_eq!(names, ["pool-*-thread-*", "Job*", "build_*", "X$$Lambda.*", "main"]);
    }

    #[test]
    fn a_lambda_belongs_to_the_package_of_its_host() {
        let lambda = "shop.Cart$$Lambda$14.0x0000000800c01234";
        assert_eq!((package_of(lambda), simple_name(lambda)), ("shop", "Cart$$Lambda"));
        assert_eq!(package_of("jdk.proxy2.$Proxy7"), "jdk.proxy2");
    }
}
