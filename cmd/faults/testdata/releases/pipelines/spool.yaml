# Standard input cannot be read again, so what came after the checkpoint is only in the spool.
name: spool
steps:
  - read: {url: "-", follow: "${FOLLOW:-true}", fields: {n: int}}
  - write: {url: out/spool/}
