//! The message types that we know, read from `definitions.txt`.

use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Ros1,
    Ros2,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Count {
    One,
    Exactly(usize),
    Any,
}

pub struct Field {
    pub name: &'static str,
    /// Of one element: a built-in type, or a definition's name without its package.
    pub kind: &'static str,
    pub count: Count,
    brackets: &'static str,
}

pub struct Definition {
    pub name: &'static str,
    /// Of a message, or of a service's request.
    pub fields: Vec<Field>,
    pub answer: Vec<Field>,
    listed_sum: Option<&'static str>,
}

static ALL: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let lines = include_str!("definitions.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(':')).map(|(head, body)| Definition::parse(head, body)).collect()
});

impl Field {
    fn parse(text: &'static str) -> Option<Self> {
        let (whole, name) = text.trim().split_once(' ')?;
        let (kind, brackets) = whole.split_at(whole.find('[').unwrap_or(whole.len()));
        let count = match brackets {
            "" => Count::One,
            _ => brackets.trim_matches(['[', ']']).parse().map_or(Count::Any, Count::Exactly),
        };
        Some(Self { name, kind, count, brackets })
    }

    pub fn nested(&self) -> Option<&'static Definition> {
        self.kind.starts_with(char::is_uppercase).then(|| Definition::named(self.kind))
    }

    /// ROS 2 has dropped the header's counter.
    pub fn is_in(&self, version: Version) -> bool {
        version == Version::Ros1 || self.name != "seq"
    }
}

impl Definition {
    fn parse(head: &'static str, body: &'static str) -> Self {
        let (name, listed_sum) = head.split_once(' ').map_or((head, None), |(name, sum)| (name, Some(sum)));
        let (fields, answer) = body.split_once("->").unwrap_or((body, ""));
        let [fields, answer] = [fields, answer].map(|list| list.split(',').filter_map(Field::parse).collect());
        Self { name, fields, answer, listed_sum }
    }

    /// By its name without the package.
    pub fn named(name: &str) -> &'static Self {
        let is_it = |it: &&Self| it.name.strip_suffix(name).is_some_and(|package| package.ends_with('/'));
        ALL.iter().find(is_it).expect("our own code names only listed types")
    }

    fn sum(&self, has_constants: bool) -> String {
        if let Some(sum) = self.listed_sum.filter(|_| has_constants) {
            return sum.into();
        }
        let line = |field: &Field| match field.nested() {
            Some(nested) => format!("{} {}", nested.sum(has_constants), field.name),
            None => format!("{}{} {}", field.kind, field.brackets, field.name),
        };
        let text = [&self.fields, &self.answer].map(|fields| Vec::from_iter(fields.iter().map(line)).join("\n"));
        format!("{:x}", md5::compute(text.concat()))
    }

    /// Whether a ROS 1 node with this checksum has the same fields. Constants don't travel, so it may lack them.
    pub fn has_sum(&self, sum: &str) -> bool {
        sum == "*" || [true, false].into_iter().any(|has_constants| self.sum(has_constants) == sum)
    }

    /// With all that it is made of, as ROS 2's bags have it.
    pub fn schema(&'static self) -> String {
        let (mut text, mut parts, mut next) = (String::new(), vec![self], 0);
        while let Some(&part) = parts.get(next) {
            if next > 0 {
                text += &format!("{}\nMSG: {}\n", "=".repeat(80), part.name);
            }
            for field in part.fields.iter().filter(|it| it.is_in(Version::Ros2)) {
                let nested = if field.kind == "time" { Some(Self::named("Time")) } else { field.nested() };
                text += &format!("{}{} {}\n", nested.map_or(field.kind, |it| it.name), field.brackets, field.name);
                parts.extend(nested.filter(|new| parts.iter().all(|it| it.name != new.name)));
            }
            next += 1;
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checksums_are_those_that_ros_publishes() {
        for (name, sum) in [
            ("Odometry", "cd5e73d190d741a2f92e81eda573aca7"),
            ("LaserScan", "90c7ef2dc6895d81024acba2ac42f369"),
            ("Clock", "a9c97c1d230cfc112e270351a944ee47"),
            ("PoseStamped", "d3812c3cbc69362b77dc0b19b345f8f5"),
            ("TFMessage", "94810edda583a504dfda3829e70d7eec"),
            ("CommandBool", "e09abbb4e5bae6b558e5010966eb6e9e"),
            ("CommandTOL", "93ff4eaa9907f58c0e7a909cddce23e2"),
            ("CommandLong", "eb9034afc87577c0a235d45b8f3437d2"),
        ] {
            assert!(Definition::named(name).has_sum(sum), "{name}");
            assert!(!Definition::named("Twist").has_sum(sum));
        }
    }

    #[test]
    fn every_type_that_a_field_names_is_listed() {
        assert!(ALL.iter().all(|it| it.sum(false).len() == 32));
    }
}
