/* The kernel maps code 64 KiB or more at a time, so a function that runs makes its neighbours
   resident too. A pattern that is missing or wrong costs only memory. */
SECTIONS {
  .text.seldom : {
    /* TLS and passwords */
    *(.text.*rustls* .text.*[0-9$]ring[0-9.]* .text.ring_* .text.*webpki* .text.*[0-9$]der[0-9.]*)
    *(.text.*x509* .text.*bcrypt* .text.*blowfish* .text.*security*tls* .text.*security*policy*load*)
    /* An operator's rules */
    *(.text.*regex* .text.*aho_corasick* .text.*encoding_rs*)
    /* The journal */
    *(.text.*journal[0-9.]*file* .text.*journal[0-9.]*objects* .text.*journal[0-9.]*track*)
    *(.text.*xz4rust* .text.*ruzstd* .text.*lz4_flex*)
    /* Other commands */
    *(.text.*exporter[0-9.]scan* .text.*exporter..scan* .text.*config[0-9.]*examples*)
    *(.text.*indicatif* .text.*console* .text.*clap_complete* .text.*clap_builder*output*)
    *(.text.*sort*quicksort* .text.*sort*drift* .text.*sort*smallsort*sort[0-9]*)
    /* Errors */
    *(.text.*gimli* .text.*addr2line* .text.*rustc_demangle* .text.*miniz_oxide* .text.*backtrace_rs*)
    *(.text.*fmt..Debug* .text.*clap_builder*error* .text.*jiff*error* .text.*strtime*)
  }
} INSERT AFTER .text;
