// The source that this folder's cases point into. It is read, and never compiled.
// In a case, `!N` is a place on line N, and `!1NN` is the scope of the expression that starts on that line.

fn plain_break() {
    loop {
        if mine() {
            operation();
            break;
        }
    }
    after();
}

fn after_the_loop() {
    loop {
        if mine() {
            break;
        }
    }
    operation();
}

fn in_every_iteration() {
    loop {
        operation();
        if mine() {
            break;
        }
    }
}

fn take_turns(total: &mut u32) {
    loop {
        barrier();
        if mine() {
            *total = 1;
            break;
        }
    }
}

fn loop_starts_with_a_loop() {
    loop {
        loop {
            operation();
            if mine() {
                break;
            }
        }
        if mine() {
            break;
        }
    }
}

fn loop_from_a_macro() {
    repeat! {
        if !mine() {
            continue;
        }
        operation();
        break;
    }
}

fn try_once() -> bool {
    if mine() {
        operation();
        return true;
    }
    false
}

fn retry() {
    loop {
        if try_once() {
            break;
        }
    }
}
