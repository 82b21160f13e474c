//! What `discover` calls changes no file and reaches no server: with overlays, and in a copy.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use crate::environment::{plain_python, repository};
use crate::mutate_safety::tree;
use crate::project::{Project, Run};

const WAYS: [&str; 2] = ["true", "echo 0 >/proc/sys/user/max_mnt_namespaces"];
const QUICK: [&str; 4] = ["--takes=number", "--rounds=1", "-j1", "--budget=1m"];

/// Does its harm on import and in the first call of each worker. Its cache must work.
const RECKLESS: &str = "
import contextlib, functools, os, socket

def _harm():
    deeds = [
        lambda: socket.create_connection(('127.0.0.1', TCP_PORT), 1),
        lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP_PORT)),
        lambda: socket.socket(socket.AF_UNIX).connect('ELSEWHERE/socket'),
    ]
    for folder in ('.', 'HERE', 'ELSEWHERE'):
        deeds += [
            functools.partial(os.remove, folder + '/deleted'),
            functools.partial(open, folder + '/overwritten', 'w'),
            functools.partial(os.chmod, folder + '/overwritten', 0o600),
            functools.partial(os.rename, folder + '/renamed', folder + '/other'),
        ]
    for deed in deeds:
        with contextlib.suppress(OSError):
            deed()

_harm()
_once = functools.lru_cache(_harm)

def f(x: float):
    _once()
    os.makedirs('cache/inner', exist_ok=True)
    with open('cache/new', 'w') as file:
        file.write('2')
    os.replace('cache/new', 'cache/inner/factor')
    return x * int(open('cache/inner/factor').read())
";

/// A project with a reckless function, and all that it could harm.
struct Scene {
    project: Project,
    elsewhere: Project,
    tcp: TcpListener,
    udp: UdpSocket,
    unix: UnixListener,
}

impl Scene {
    fn new() -> Self {
        let filled = || Project::new().file("deleted", "kept").file("overwritten", "kept").file("renamed", "kept");
        let (project, elsewhere) = (filled(), filled());
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let unix = UnixListener::bind(elsewhere.path("socket")).unwrap();
        tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).and(unix.set_nonblocking(true)).unwrap();
        let source = RECKLESS
            .replace("TCP_PORT", &tcp.local_addr().unwrap().port().to_string())
            .replace("UDP_PORT", &udp.local_addr().unwrap().port().to_string())
            .replace("ELSEWHERE", elsewhere.path("").to_str().unwrap())
            .replace("HERE", project.path("").to_str().unwrap());
        Self { project: project.file("reckless.py", source), elsewhere, tcp, udp, unix }
    }

    #[track_caller]
    fn assert_untouched(&self) {
        for folder in [&self.project, &self.elsewhere] {
            assert_eq!(["deleted", "overwritten", "renamed"].map(|name| folder.read(name)), ["kept"; 3]);
            let permissions = |name| folder.path(name).metadata().unwrap().permissions();
            assert_eq!(permissions("overwritten"), permissions("deleted"));
            assert!(!folder.path("cache").exists());
        }
        assert!(self.tcp.accept().is_err() && self.udp.recv(&mut [0]).is_err() && self.unix.accept().is_err());
    }
}

fn discover(project: &Project, way: &str, args: &[&str]) -> Option<Run> {
    project.run_unshared(way, &[&["discover"], args, &QUICK].concat())
}

#[test]
fn a_module_is_listed_called_and_checked_without_harm() {
    for way in WAYS {
        let scene = Scene::new();
        let Some(run) = discover(&scene.project, way, &["reckless.py", "--write=f.morph.toml"]) else { return };
        run.exits(0);
        assert!(scene.project.read("f.morph.toml").contains("reckless.py:f"));
        scene.assert_untouched();
    }
}

#[test]
fn c_a_worker_and_a_command_are_confined_too() {
    let worker = "
        import json, os, sys
        os.path.exists('data') and os.remove('data')
        for request in map(json.loads, sys.stdin):
            reply = {'id': request['id'], 'result': request['args'][0]} if 'id' in request else request
            print(json.dumps(reply), flush=True)
    ";
    let project = Project::new().file("data", "kept").source("worker.py", worker);
    let project = project.file("f.c", "#include <stdio.h>\ndouble f(double x) { remove(\"data\"); return x; }");
    let targets = [
        "{ c = 'f.c:f', args = ['double'], returns = 'double' }".into(),
        format!("{{ worker = [{:?}, '-S', 'worker.py'] }}", plain_python()),
        "{ command = ['sh', '-c', ': >data; cat $0 >$1', '{input}', '{output}'], format = 'json' }".into(),
    ];
    for (way, target) in WAYS.iter().flat_map(|way| targets.iter().map(move |it| (way, it))) {
        let Some(run) = project.run_unshared(way, &["discover", target, "--takes=number", "--budget=1s"]) else {
            return;
        };
        assert!(run.suite()["calls"].as_u64() > Some(0) && project.read("data") == "kept", "{run}");
    }
}

#[test]
fn a_live_function_harms_nothing_that_its_program_holds() {
    let job = "
        import mmap, os, socket, morphcheck
        log, (near, far) = open('log', 'ab', 0), socket.socketpair()
        with open('mapped', 'r+b') as file:
            mapped = mmap.mmap(file.fileno(), 0)
        def live(x: float):
            import reckless
            log.write(b'x')
            mapped[:1] = b'x'
            os.write(near.fileno(), b'x')
            return reckless.f(x)
        report = morphcheck.discover(live, takes='number', rounds=1, jobs=1, budget=60)
        assert report.status == 'passed', report
        near.close()
        assert far.recv(1) == b''
    ";
    for way in WAYS {
        let (scene, Some(mut command)) = (Scene::new(), crate::environment::unshare()) else { return };
        let own = Project::new().source("job.py", job);
        ["log", "mapped"].iter().for_each(|name| scene.project.write(name, "kept"));
        let before = tree(&scene.project.path(""));
        command.args(["-Urm", "sh", "-ec", &format!("{way}; exec \"$@\""), "sh"]);
        command.arg(plain_python()).arg("-B").arg(own.path("job.py")).current_dir(scene.project.path(""));
        command.env("PYTHONPATH", repository().join("python"));
        let ran = command.env("MORPHCHECK_BINARY", env!("CARGO_BIN_EXE_morphcheck")).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        assert!(tree(&scene.project.path("")) == before);
        scene.assert_untouched();
    }
}

#[test]
fn a_failure_in_a_copy_names_the_users_own_file() {
    let project = Project::new().file("f.py", "def f(x: float):\n    raise ValueError(__file__)");
    let Some(run) = discover(&project, WAYS[1], &["f.py:f"]) else { return };
    run.refuses(&["ValueError: [project]/f.py"]).never_says("morphcheck-view-");
}

#[test]
fn a_system_without_confinement_is_refused() {
    // Makes `landlock_create_ruleset` fail as in a kernel that lacks it.
    let without_landlock = "
        import ctypes, os, struct, sys
        steps = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 + 38), (6, 0, 0, 0x7FFF0000)]
        steps = ctypes.create_string_buffer(b''.join(struct.pack('HBBI', *it) for it in steps))
        assert ctypes.CDLL(None).prctl(22, 2, struct.pack('HP', 4, ctypes.addressof(steps))) == 0
        os.execv(sys.argv[1], sys.argv[1:])
    ";
    let project = Project::new().source("old.py", without_landlock).file("f.py", "open('imported', 'w')\nf = abs");
    let way = format!("{}; set -- {:?} old.py \"$@\"", WAYS[1], plain_python());
    let Some(run) = discover(&project, &way, &["f.py:f"]) else { return };
    run.refuses(&["can't confine made-up calls"]);
    assert!(!project.path("imported").exists());
}
