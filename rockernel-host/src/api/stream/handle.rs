//! What all clones of a stream share.

use std::sync::{Arc, OnceLock};

use crate::Result;
use crate::runtime::{Gpu, Queue, QueueKind};
use crate::services::{self, Channel, Client};

/// Keeps a queue open for new commands.
pub(crate) struct Handle {
    pub queue: Arc<Queue>,
    /// The opening of the device that has made it.
    pub client: Arc<Client>,
    channel: OnceLock<Arc<Channel>>,
}

impl Handle {
    pub fn new(gpu: &'static Gpu, client: &Arc<Client>, kind: QueueKind) -> Result<Arc<Self>> {
        gpu.collect_some()?;
        services::print_abandoned_failures();
        Ok(Arc::new(Self {
            queue: Queue::new(gpu, &client.inbox, kind)?,
            client: client.clone(),
            channel: OnceLock::new(),
        }))
    }

    /// What its launches share with the host, which the first of them makes.
    #[inline]
    pub fn channel(&self) -> Result<&Arc<Channel>> {
        match self.channel.get() {
            Some(channel) => Ok(channel),
            None => self.add_channel(),
        }
    }

    /// Its channel, if it has launched anything.
    pub fn existing_channel(&self) -> Option<&Arc<Channel>> {
        self.channel.get()
    }

    #[cold]
    fn add_channel(&self) -> Result<&Arc<Channel>> {
        let channel = Arc::new(Channel::new(self.queue.gpu)?);
        Ok(self.channel.get_or_init(|| {
            self.queue.set_reporter(channel.clone());
            channel
        }))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Some(channel) = self.channel.take() {
            channel.close();
        }
        self.queue.close();
    }
}
