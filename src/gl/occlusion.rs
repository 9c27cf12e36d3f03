//! Occlusion queries: counting the samples that pass the depth test.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::gl::consts::*;
use crate::gl::debug::ObjectKind;
use crate::gl::names::NameTable;
use crate::gl::{Context, Error, Result, Value, gl_enum};

gl_enum!(pub enum QueryTarget { GL_SAMPLES_PASSED => SamplesPassed });

#[derive(Default)]
pub struct Queries {
    /// Each use of a query has a new counter, since queued draws may still add to the old one.
    counters: NameTable<Arc<AtomicU64>>,
    active: u32,
}

impl Context {
    pub fn gen_queries(&mut self, names: &mut [u32]) {
        self.queries.counters.generate(names);
    }

    pub fn delete_queries(&mut self, names: &[u32]) {
        self.forget_labels(ObjectKind::Query, names);
        for &name in names.iter().filter(|&&name| name != 0) {
            if name == self.queries.active {
                self.count_samples(0, None);
            }
            self.queries.counters.remove(name);
        }
    }

    pub fn is_query(&mut self, name: u32) -> bool {
        self.queries.counters.get(name).is_some()
    }

    pub fn begin_query(&mut self, _: QueryTarget, name: u32) -> Result {
        if name == 0 {
            return Err(Error::InvalidOperation("id must not be 0"));
        }
        if self.queries.active != 0 {
            return Err(Error::InvalidOperation("another query is active"));
        }
        let counter = Arc::<AtomicU64>::default();
        self.queries.counters.insert(name, counter.clone());
        self.count_samples(name, Some(counter));
        Ok(())
    }

    pub fn end_query(&mut self, _: QueryTarget) -> Result {
        if self.queries.active == 0 {
            return Err(Error::InvalidOperation("no query is active"));
        }
        self.count_samples(0, None);
        Ok(())
    }

    fn count_samples(&mut self, name: u32, counter: Option<Arc<AtomicU64>>) {
        self.flush_vertices();
        self.queries.active = name;
        self.queue.fragment_state_mut().samples_passed = counter;
    }

    pub fn get_query(&mut self, _: QueryTarget, pname: u32) -> Result<Value> {
        match pname {
            GL_CURRENT_QUERY => Ok(self.queries.active.into()),
            GL_QUERY_COUNTER_BITS => Ok(u32::BITS.into()),
            _ => Err(Error::bad_enum(pname)),
        }
    }

    /// A result is always available, since asking draws what is queued. It saturates at the end of its type.
    pub fn get_query_object(&mut self, name: u32, pname: u32, unsigned: bool) -> Result<Value> {
        let Some(counter) = self.queries.counters.get_mut(name).filter(|_| name != self.queries.active)
        else {
            return Err(Error::InvalidOperation("id must name a query that has ended"));
        };
        if pname != GL_QUERY_RESULT && pname != GL_QUERY_RESULT_AVAILABLE {
            return Err(Error::bad_enum(pname));
        }
        // A counter that no draw holds is final, and a program that reads last frame's need not wait.
        if Arc::get_mut(counter).is_none() {
            self.queue.finish();
        }
        let largest = if unsigned { u32::MAX } else { i32::MAX as u32 };
        let samples = counter.load(Ordering::Relaxed).min(largest.into()) as u32;
        Ok(if pname == GL_QUERY_RESULT { samples.into() } else { true.into() })
    }
}
