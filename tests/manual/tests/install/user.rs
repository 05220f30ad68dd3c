//! A user's home folder, with a clone of the repository and nothing of rockernel installed.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use test_harness::{Outcome, tools};

pub struct User {
    home: TempDir,
    /// Where the user's shell is.
    pub folder: PathBuf,
}

fn target_dir() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("install")
}

impl User {
    /// The shell starts in the clone, `rockernel`, which has the working tree as its one commit.
    pub fn new() -> Outcome<Self> {
        let home = tempfile::tempdir()?;
        let folder = home.path().join("rockernel");
        std::fs::create_dir(&folder)?;

        // What cargo has downloaded, and where from, stay the real user's. What it unpacks does not: it
        // would take an earlier run's packages for these, since their version is the same.
        let real = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let real = real
            .or_else(|| Some(std::env::home_dir()?.join(".cargo")))
            .ok_or("no home")?;
        std::fs::create_dir_all(home.path().join("cargo/registry"))?;
        for name in ["registry/cache", "registry/index", "config.toml"]
            .into_iter()
            .filter(|name| real.join(name).exists())
        {
            symlink(real.join(name), home.path().join("cargo").join(name))?;
        }

        // The kernels here are tiny, and optimising the emulator for each project would take minutes.
        std::fs::create_dir(home.path().join(".cargo"))?;
        let profile = "[profile.dev.package.rockernel-emulator]\nopt-level = 0\n";
        std::fs::write(home.path().join(".cargo/config.toml"), profile)?;

        // Cargo takes a git checkout never to change, so it would install the tool of an earlier run.
        let installed = target_dir().join("release");
        if installed.exists() {
            std::fs::remove_dir_all(installed)?;
        }

        let mut user = Self { home, folder };
        user.types(&format!(
            "tar -C '{}' --exclude=./target --exclude='./.*' -c . | tar -x
             git init --quiet
             git add .
             git -c user.name=test -c user.email=test@example.com commit --quiet --no-gpg-sign --message Copy",
            tools::repository().display()
        ))?;
        Ok(user)
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Runs lines in the user's shell, and returns all that they printed. That is the error if one fails.
    pub fn types(&mut self, lines: &str) -> Outcome<String> {
        let (cargo_home, place) = (self.home().join("cargo"), self.home().join("place"));
        let mut path = cargo_home.join("bin").into_os_string();
        path.extend([":".into(), std::env::var_os("PATH").ok_or("no PATH")?]);
        let mut shell = tools::isolated("bash");
        shell.args([
            "-e",
            "-o",
            "pipefail",
            "-c",
            &format!(
                "exec 2>&1\n{lines}\necho -n \"$PWD\" >'{}'",
                place.display()
            ),
        ]);
        shell
            .current_dir(&self.folder)
            .env("PATH", path)
            .env("CARGO_HOME", cargo_home)
            .env_remove("CARGO");
        // The same on a machine with a GPU. One target directory, and no optimising of the tool, save minutes.
        shell.envs([
            ("HIP_VISIBLE_DEVICES", "-1"),
            ("CUDA_VISIBLE_DEVICES", "-1"),
            ("RUST_BACKTRACE", "0"),
        ]);
        shell.env("CARGO_TARGET_DIR", target_dir());
        shell.envs([
            ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"),
            ("CARGO_PROFILE_DEV_DEBUG", "false"),
        ]);

        let output = shell.output()?;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if !output.status.success() {
            return Err(format!("`{lines}` ended with {}:\n{printed}", output.status).into());
        }
        self.folder = std::fs::read_to_string(place)?.into();
        Ok(printed)
    }
}
