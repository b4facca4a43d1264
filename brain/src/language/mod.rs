//! What words mean for turn-taking. The word lists are English; text in any script counts as words.

mod backchannel;
mod completeness;
mod duration;
mod echo;
mod stop;
mod wake;
mod words;

pub(crate) use backchannel::{is_backchannel, is_wordless};
pub(crate) use completeness::{Completeness, completeness, leads_on};
pub(crate) use duration::spoken_duration;
pub(crate) use echo::{Played, spoken_by};
pub(crate) use stop::{Stop, resembles_stop, stop_intent};
pub(crate) use wake::{after_name, ends_quiet};
pub(crate) use words::{Word, words};
