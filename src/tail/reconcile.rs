//! Works out which of a log's files is which, after whatever happened since the last look.
//!
//! A file is known by its inode first. A cursor that has lost its file is an *orphan*, a file that
//! has no cursor is a *stranger*, and content pairs them up. Every step can be repeated, so a
//! folder that changes midway is simply surveyed again.

use std::io;
use std::path::Path;

use super::content::{Content, Mark};
use super::cursor::Cursor;
use super::folder::{self, Entry};
use super::log::Log;
use super::rotation::{Age, Name};
use super::{Loss, Notice, Sink, Unreadable};

struct Stranger {
    entry: Entry,
    content: Content,
}

fn is_live(name: &str) -> bool {
    Name::parse(name).age == Age::Live
}

impl<S> Log<S> {
    /// Returns the files that could not be opened. Fails only with `folder::changed`.
    pub(super) fn reconcile(
        &mut self,
        folder: &Path,
        entries: &[Entry],
        sink: Sink<S>,
    ) -> io::Result<Vec<Unreadable>> {
        let (mut strangers, mut unreadable) = (Vec::new(), Vec::new());
        self.cursors.iter_mut().for_each(|cursor| cursor.is_listed = false);
        for entry in entries {
            match self.recognise(folder, entry) {
                Ok(stranger) => strangers.extend(stranger),
                Err(error) if folder::is_changed(&error) => return Err(error),
                Err(error) => {
                    unreadable.push(Unreadable {
                        path: folder.join(&entry.name),
                        component: self.component.clone(),
                        error,
                    });
                }
            }
        }
        if !strangers.is_empty() {
            strangers.retain_mut(|stranger| !self.is_being_unpacked(folder, stranger));
            self.pair_orphans(&mut strangers);
            self.resume_cut_files(&mut strangers, sink);
            self.ignore_copies(folder, &mut strangers)?;
        }
        for Stranger { entry, mut content } in strangers {
            content.rest();
            self.cursors.push(Cursor::new(self.next_id, entry, Some(content)));
            self.next_id += 1;
        }
        // An orphan may yet turn out to belong to a file that cannot be opened now.
        if unreadable.is_empty() {
            self.drop_orphans(sink);
        }
        let position = |cursor: &Cursor| {
            entries.iter().position(|entry| cursor.is_listed && entry.name == cursor.name)
        };
        self.cursors.sort_by_cached_key(position);
        Ok(unreadable)
    }

    /// Gives the entry to the cursor with its inode, or opens it as a stranger.
    fn recognise(&mut self, folder: &Path, entry: &Entry) -> io::Result<Option<Stranger>> {
        let has_inode =
            |cursor: &&mut Cursor| cursor.stat.inode == entry.stat.inode && !cursor.was_truncated;
        let Some(cursor) = self.cursors.iter_mut().find(has_inode) else {
            // An empty file beside the live one may be a copy that has only just been started.
            if entry.stat.size == 0 && !is_live(&entry.name) {
                return Ok(None);
            }
            return Ok(Some(Stranger {
                content: Content::open(folder, entry)?,
                entry: entry.clone(),
            }));
        };
        cursor.name.clone_from(&entry.name);
        if cursor.content.is_none() {
            cursor.see(entry.stat);
            if cursor.is_behind {
                cursor.open(folder)?;
                cursor.verify()?;
            }
        }
        (cursor.is_listed, cursor.is_confirmed) = (true, true);
        Ok(None)
    }

    /// A listing shows only the plain file while `gunzip` is writing it, or if it keeps both.
    fn is_being_unpacked(&mut self, folder: &Path, stranger: &mut Stranger) -> bool {
        let name = format!("{}.gz", stranger.entry.name);
        let archive =
            self.cursors.iter_mut().find(|cursor| !cursor.is_listed && cursor.name == name);
        archive.is_some_and(|archive| {
            archive.is_listed = stranger.content.starts_like(&archive.mark)
                && Content::open(folder, &Entry { name, stat: archive.stat }).is_ok();
            archive.is_listed
        })
    }

    /// A power cut can take the end of a log and leave the state, which is then ahead of it.
    fn resume_cut_files(&mut self, strangers: &mut Vec<Stranger>, sink: Sink<S>) {
        let is_suspect = |cursor: &&mut Cursor| cursor.was_truncated && !cursor.is_confirmed;
        for orphan in self.cursors.iter_mut().filter(is_suspect) {
            let found = strangers.iter_mut().position(|stranger| {
                stranger.entry.stat.inode == orphan.stat.inode
                    && stranger.content.has_head_of(&orphan.mark)
            });
            if let Some(Stranger { entry, mut content }) = found.map(|at| strangers.remove(at)) {
                orphan.mark = content.mark_at(orphan.mark.offset.min(entry.stat.size));
                orphan.move_to(entry, content);
                sink(&self.component, &mut self.stream, Notice::FileEnded(orphan.id));
                sink(&self.component, &mut self.stream, Notice::Lost(Loss::Truncated));
            }
        }
    }

    fn pair_orphans(&mut self, strangers: &mut Vec<Stranger>) {
        let newest = self.cursors.last().map(|cursor| cursor.id);
        for orphan in self.cursors.iter_mut().filter(|cursor| !cursor.is_listed) {
            // While the descriptor is held, a copy has to have the unread part too.
            let whole = orphan
                .content
                .as_mut()
                .filter(|_| !orphan.name.ends_with(".gz"))
                .map(Content::mark_at_end);
            let mark = whole.and_then(Result::ok).unwrap_or_else(|| orphan.mark.clone());
            if mark.is_blank() {
                continue;
            }
            let found = strangers
                .iter_mut()
                .position(|stranger| stranger.continues(orphan, &mark, Some(orphan.id) == newest));
            let found = found.or_else(|| {
                strangers.iter_mut().position(|stranger| stranger.is_short_copy(orphan, &mark))
            });
            let Some(Stranger { entry, mut content }) = found.map(|at| strangers.remove(at)) else {
                continue;
            };
            let length = content.stated_length().unwrap_or(u64::MAX);
            let is_short = length < orphan.mark.offset && !content.holds(&orphan.mark);
            if is_short && let Ok(end) = content.mark_at_end() {
                orphan.mark = end;
            }
            content.rest();
            orphan.move_to(entry, content);
            // This spares inflating every archive of a file that was read to its end.
            orphan.is_behind = !orphan.is_gzip() || length != orphan.mark.offset;
        }
    }

    /// copytruncate's copy appears before the truncation. Until then it holds nothing new.
    fn ignore_copies(&mut self, folder: &Path, strangers: &mut Vec<Stranger>) -> io::Result<()> {
        let mut live_stranger = strangers.pop_if(|stranger| is_live(&stranger.entry.name));
        let mut live_cursor =
            self.cursors.iter_mut().find(|cursor| cursor.is_listed && is_live(&cursor.name));
        let live = match (&mut live_stranger, &mut live_cursor) {
            (Some(stranger), _) => Some(&mut stranger.content),
            (None, Some(cursor)) => Some(cursor.open(folder).map_err(|_| folder::changed())?),
            (None, None) => None,
        };
        if let Some(live) = live {
            strangers.retain_mut(|it| {
                Name::parse(&it.entry.name).is_from_kubelet() || !it.content.is_copy_of(live)
            });
        }
        strangers.extend(live_stranger);
        // Checked last: had the truncation come first, the copy would have passed for a new file.
        live_cursor.map_or(Ok(()), Cursor::verify)
    }

    fn drop_orphans(&mut self, sink: Sink<S>) {
        let could_grow = self.restarts_since == 0;
        for orphan in
            self.cursors.extract_if(.., |cursor| !cursor.is_listed && cursor.content.is_none())
        {
            sink(&self.component, &mut self.stream, Notice::FileEnded(orphan.id));
            if orphan.was_truncated {
                sink(&self.component, &mut self.stream, Notice::Lost(Loss::Truncated));
            } else if orphan.unread_bytes() > 0
                || (could_grow && is_live(&orphan.name) && !orphan.mark.is_blank())
            {
                sink(&self.component, &mut self.stream, Notice::Lost(Loss::Deleted));
            }
        }
    }
}

impl Stranger {
    fn is_archive_of(&self, orphan: &Cursor) -> bool {
        self.entry.name.strip_suffix(".gz") == Some(&orphan.name)
    }

    fn continues(&mut self, orphan: &Cursor, mark: &Mark, is_newest: bool) -> bool {
        if self.is_archive_of(orphan)
            && self.content.stated_length().is_ok_and(|length| length == mark.offset)
        {
            return self.content.starts_like(mark);
        }
        // Archives are never copied to another name, nor are the kubelet's rotated files once they
        // can no longer be renamed back.
        let keeps_name =
            orphan.is_gzip() || (!is_newest && Name::parse(&orphan.name).is_from_kubelet());
        let may_be = !keeps_name
            || self.entry.name.trim_end_matches(".gz") == orphan.name.trim_end_matches(".gz");
        let holds = may_be && self.content.holds(mark);
        self.content.rest();
        holds
    }

    /// The original was written to after the copy was made.
    fn is_short_copy(&mut self, orphan: &Cursor, mark: &Mark) -> bool {
        !is_live(&self.entry.name)
            && (orphan.was_truncated || self.is_archive_of(orphan))
            && self.content.stated_length().is_ok_and(|length| length < mark.offset)
            && self.content.starts_like(mark)
    }
}
