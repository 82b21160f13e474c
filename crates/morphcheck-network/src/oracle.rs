//! What a network suite's `[relations]` say.

use morphcheck_formula::{Expression, Formula, Problem, Scope, Setting, Source, Tolerance, Vocabulary};

use crate::monitor::{EVENT_NAMES, Monitor, Pattern};
use crate::network::Network;
use crate::words::one_line;

const REPLY: &str = "received.dest == seen[0].src and 'in_reply_to' in received.body and received.body.in_reply_to == seen[0].body.msg_id";

#[derive(Debug)]
pub(crate) enum Claim {
    Always(Formula),
    AtRest(Formula),
    Eventually(Formula),
    Watched(Monitor),
}

#[derive(Debug)]
pub struct Oracle {
    pub(crate) name: String,
    /// As a reader should see it.
    pub text: String,
    pub(crate) claim: Claim,
}

/// What the names in a formula about a state stand for.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Node(usize),
    Role(usize),
    Nodes,
    InFlight,
}

pub(crate) fn meanings(network: &Network) -> Vec<(&str, Meaning)> {
    let nodes = network.ids().enumerate().map(|(at, id)| (id, Meaning::Node(at)));
    let roles = network.roles.iter().enumerate().map(|(at, it)| (it.name.as_str(), Meaning::Role(at)));
    nodes.chain(roles).chain([("nodes", Meaning::Nodes), ("in_flight", Meaning::InFlight)]).collect()
}

fn pattern(source: &Source, setting: &Setting, is_first: bool, vocabulary: Vocabulary) -> Result<Pattern, Problem> {
    let test = Expression::compile_claim(source, &EVENT_NAMES, vocabulary)?;
    let (kind, looks_back) = match *test.inputs() {
        [kind @ 0..=2] => (kind, false),
        [kind @ 0..=2, 3] if !is_first => (kind, true),
        [0..=2, 3] => return Err(setting.problem("nothing is `seen` before the first event")),
        _ => {
            let problem = setting.problem("an event speaks of just one of `sent`, `received` and `lost`");
            return Err(problem.help("as in \"received.body.type == 'grant'\""));
        }
    };
    Ok(Pattern { kind, looks_back, test })
}

impl Oracle {
    /// `kind` is the key of `table` that says what sort it is. A bare formula has none.
    pub fn parse(
        name: &str,
        kind: &str,
        table: &Setting,
        network: &Network,
        vocabulary: Vocabulary,
    ) -> Result<Self, Problem> {
        let body = table.get(kind).unwrap_or(table);
        let unless = table.optional("unless", |it| Ok((it, Source::of(it)?)))?;
        let but = unless.as_ref().map(|(_, it)| format!(", unless {}", one_line(it))).unwrap_or_default();
        let unless = unless.map(|(setting, it)| pattern(&it, setting, false, vocabulary)).transpose()?;
        let mut events = Vec::new();
        if ["never", "request"].contains(&kind) {
            let settings = if kind == "never" { body.one_or_more()? } else { std::slice::from_ref(body) };
            for setting in settings.iter().chain(table.get("answer")) {
                events.push((setting, Source::of(setting)?));
            }
        }
        let texts = Vec::from_iter(events.iter().map(|(_, it)| one_line(it)));
        if kind == "request" && events.len() == 1 {
            events.push((body, Source::borrowed(REPLY, &body.span)));
        }
        let patterns = events.iter().enumerate().map(|(at, (setting, it))| pattern(it, setting, at == 0, vocabulary));
        let patterns = patterns.collect::<Result<_, _>>()?;
        let formula = || {
            let names = Vec::from_iter(meanings(network).into_iter().map(|it| it.0));
            let scope = Scope { vocabulary, inputs: &names, callees: &[], bindings: &[] };
            let tolerance = table.optional("tolerance", Tolerance::parse)?.unwrap_or_default();
            let (source, when) = (Source::of(body)?, table.optional("when", Source::of)?);
            Ok::<_, Problem>((
                one_line(&source),
                Formula::compile(&source, when.as_slice(), tolerance, scope)?.of_results(),
            ))
        };
        let (text, claim) = match (kind, &texts[..]) {
            ("never", _) => (
                format!("never {}{but}", texts.join(", then ")),
                Claim::Watched(Monitor { patterns, unless, needs_answer: false, answer: None }),
            ),
            ("request", [request, answer @ ..]) => {
                let text =
                    format!("{request} is followed by {}{but}", answer.first().map_or("its reply", String::as_str));
                (
                    text,
                    Claim::Watched(Monitor { patterns, unless, needs_answer: true, answer: answer.first().cloned() }),
                )
            }
            ("at-rest", _) => formula().map(|(text, it)| (format!("at rest, {text}"), Claim::AtRest(it)))?,
            ("eventually", _) => formula().map(|(text, it)| (format!("eventually, {text}"), Claim::Eventually(it)))?,
            _ => formula().map(|(text, it)| (text, Claim::Always(it)))?,
        };
        Ok(Self { name: name.into(), text, claim })
    }

    pub(crate) fn formula(&self) -> Option<&Formula> {
        match &self.claim {
            Claim::Always(formula) | Claim::AtRest(formula) | Claim::Eventually(formula) => Some(formula),
            Claim::Watched(_) => None,
        }
    }

    /// Whether its formula speaks of `in_flight`.
    pub(crate) fn sees_flights(&self, network: &Network) -> bool {
        let meanings = meanings(network);
        self.formula().is_some_and(|it| it.inputs.iter().any(|&input| matches!(meanings[input].1, Meaning::InFlight)))
    }

    pub(crate) fn is_request(&self) -> bool {
        self.monitor().is_some_and(|it| it.needs_answer)
    }

    /// It speaks of where fair runs end up, and not of each state on the way.
    pub(crate) fn is_liveness(&self) -> bool {
        matches!(self.claim, Claim::AtRest(_) | Claim::Eventually(_)) || self.is_request()
    }

    pub(crate) fn monitor(&self) -> Option<&Monitor> {
        if let Claim::Watched(monitor) = &self.claim { Some(monitor) } else { None }
    }
}
