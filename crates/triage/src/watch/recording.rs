//! What `watch --record` saves: one JSON value to a line, written at once, so that a cut loses one line at most.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use finding::{Diagnosis, Evidence, counted};
use live::Sample;
use serde::{Deserialize, Serialize};
use source::Input;

use super::{Reading, Subject, Track, assess};
use crate::dumps::decode;
use crate::{Error, Options, several_jvms};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    WhyoomRecording(u32),
    Jvm(Subject),
    Reading {
        pid: u32,
        ms: u64,
        #[serde(flatten)]
        sample: Sample,
    },
    Ended(u32),
}

pub(super) struct Recorder {
    file: File,
    path: PathBuf,
}

impl Recorder {
    pub fn create<'a>(path: &Path, subjects: impl Iterator<Item = &'a Subject>) -> Result<Self, live::Error> {
        let mut recorder = Self { file: live::create_private_file(path)?, path: path.to_owned() };
        recorder.write(&Line::WhyoomRecording(VERSION))?;
        subjects.cloned().try_for_each(|subject| recorder.write(&Line::Jvm(subject)))?;
        Ok(recorder)
    }

    /// Adds the track's new reading, and its end if it has come.
    pub fn add(&mut self, track: &Track, reading: Option<Reading>) -> Result<(), live::Error> {
        let pid = track.subject.pid;
        let reading = reading.map(|Reading { ms, sample }| Line::Reading { pid, ms, sample });
        reading.into_iter().chain(track.has_ended.then_some(Line::Ended(pid))).try_for_each(|line| self.write(&line))
    }

    fn write(&mut self, line: &Line) -> Result<(), live::Error> {
        let text = serde_json::to_string(line).map_err(std::io::Error::from);
        text.and_then(|text| self.file.write_all((text + "\n").as_bytes()))
            .map_err(live::Error::io("write", &self.path))
    }
}

pub fn is_recording(head: &[u8]) -> bool {
    let text = decode(head.get(..1024).unwrap_or(head));
    let first = text.lines().find(|line| !is_decoration(line)).unwrap_or_default();
    first.trim_start_matches(['[', '{', ' ', '\t']).starts_with("\"whyoom_recording\"")
}

/// What a recording picks up on its way through a ticket.
fn is_decoration(line: &str) -> bool {
    line.trim().is_empty() || ["```", "#", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// The verdict that `watch` gave when the recordings ended.
pub fn diagnose(inputs: &[Input], _: &Options) -> Result<Diagnosis, Error> {
    inputs.iter().map(diagnose_one).collect::<Result<_, _>>().map(several_jvms::combine)
}

fn diagnose_one(input: &Input) -> Result<Diagnosis, Error> {
    let unusable = |why: String| Error::Unusable { name: input.name().to_owned(), why };
    let mut bytes = Vec::new();
    input.stream()?.read_to_end(&mut bytes).map_err(|cause| Error::Io { path: input.name().into(), cause })?;
    let (tracks, skipped) = parse(&decode(&bytes)).map_err(unusable)?;
    let mut diagnosis = several_jvms::combine(tracks.iter().map(assess::assess).collect());
    let readings = counted(tracks.iter().map(|track| track.readings.len() as u64).sum(), "reading");
    let summary = format!("{readings} of {}", counted(tracks.len() as u64, "JVM"));
    diagnosis.evidence.push(Evidence { file: input.name().to_owned(), kind: "recording".to_owned(), summary });
    diagnosis.warnings.extend(input.warnings());
    if let Some(first) = skipped.first() {
        let lines = counted(skipped.len() as u64, "line");
        diagnosis
            .warnings
            .push(format!("{} is cut or damaged at line {first}; {lines} could not be used.", input.name()));
    }
    Ok(diagnosis)
}

/// The tracks, and the numbers of the lines that made no sense.
fn parse(text: &str) -> Result<(Vec<Track>, Vec<usize>), String> {
    let (mut tracks, mut skipped) = (Vec::<Track>::new(), Vec::new());
    for (number, line) in
        (1..).zip(text.lines().flat_map(|line| line.split('\r'))).filter(|(_, line)| !is_decoration(line))
    {
        let applied = match serde_json::from_str(line) {
            Ok(Line::WhyoomRecording(VERSION)) => Some(()),
            Ok(Line::WhyoomRecording(version)) => {
                return Err(format!("is a recording of version {version}, and this whyoom reads version {VERSION}"));
            }
            Ok(Line::Jvm(subject)) => {
                tracks.push(Track::new(subject));
                Some(())
            }
            Ok(Line::Reading { pid, ms, sample }) => newest(&mut tracks, pid)
                .filter(|track| track.readings.last().is_none_or(|last| last.ms <= ms))
                .map(|track| track.readings.push(Reading { ms, sample })),
            Ok(Line::Ended(pid)) => newest(&mut tracks, pid).map(|track| track.has_ended = true),
            Err(_) => None,
        };
        skipped.extend(applied.is_none().then_some(number));
    }
    tracks.retain(|track| !track.readings.is_empty());
    if tracks.is_empty() {
        let damage = skipped.first().map(|line| format!("; line {line} is not as `whyoom watch --record` writes it"));
        Err(format!("is a recording without a single whole reading{}", damage.unwrap_or_default()))
    } else {
        Ok((tracks, skipped))
    }
}

fn newest(tracks: &mut [Track], pid: u32) -> Option<&mut Track> {
    tracks.iter_mut().rfind(|track| track.subject.pid == pid)
}

#[cfg(test)]
mod tests {
    use super::super::track::tests::{MIB, busy, track};
    use super::*;

    fn recorded() -> (Track, String) {
        let (folder, mut track) = (tempfile::tempdir().unwrap(), track(4, |second| busy(second, MIB)));
        let path = folder.path().join("watch.jsonl");
        let mut recorder = Recorder::create(&path, [&track.subject].into_iter()).unwrap();
        track.readings.iter().for_each(|reading| recorder.add(&track, Some(*reading)).unwrap());
        track.has_ended = true;
        recorder.add(&track, None).unwrap();
        assert!(Recorder::create(&path, [].into_iter()).is_err());
        (track, std::fs::read_to_string(path).unwrap())
    }

    #[test]
    fn a_recording_reads_back_however_it_was_saved() {
        let (track, text) = recorded();
        let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [format!("\u{feff}```\r\n{}```", text.replace('\n', "\r\n")).into_bytes(), wide, text.into_bytes()]
        {
            assert!(is_recording(&bytes));
            assert_eq!(parse(&decode(&bytes)), Ok((vec![track.clone()], vec![])));
        }
    }

    #[test]
    fn a_cut_keeps_every_whole_reading() {
        let (track, text) = recorded();
        for cut in (0..text.len()).map(|length| &text[..length]) {
            let whole = cut.lines().filter(|line| line.starts_with("{\"reading") && line.ends_with("}}")).count();
            let readings = parse(cut).map(|(tracks, _)| tracks[0].readings.clone()).unwrap_or_default();
            assert_eq!(readings, track.readings[..whole]);
        }
    }

    #[test]
    fn another_version_is_refused() {
        assert!(parse(&recorded().1.replacen(":1}", ":2}", 1)).unwrap_err().contains("version 2"));
    }
}
