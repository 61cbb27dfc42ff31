"""Where things are on a node. The scripts and units in files/ name the same places."""

ETC = "/etc/kubernetes"
PKI = f"{ETC}/pki"
CONFIG = f"{ETC}/config"
MANIFESTS = f"{ETC}/manifests"
ADDONS = f"{ETC}/addons"
CHARTS = f"{ETC}/charts"
LOGS = "/var/log/kubernetes"
OPT = "/opt/kubernetes"
BIN = f"{OPT}/bin"
KUBELET = "/var/lib/kubelet"
VOLUME_PLUGINS = f"{KUBELET}/volumeplugins"
ETCD = "/etc/etcd"
ETCD_DISK = "/var/lib/etcd-disk"

AUDIT_POLICY = f"{CONFIG}/policy.yaml"
ENCRYPTION_CONFIG = f"{CONFIG}/encryption.yaml"
ISSUER_AUTHORITY = f"{CONFIG}/oidc-login-ca.pem"
UNITS = "/etc/systemd/system"

# No file of the user's can take the place of one of these, or of a folder above it.
FOLDERS = (
    *(f"{PKI}/etcd", CONFIG, MANIFESTS, ADDONS, CHARTS, LOGS, BIN, VOLUME_PLUGINS),
    *(f"{ETCD}/pki", ETCD_DISK, f"{UNITS}/kubelet.service.d", "/etc/containerd/certs.d"),
    *("/etc/extensions", "/etc/modules-load.d", "/etc/sysctl.d", "/etc/systemd/network"),
)
# Our files, as patterns. No file of the user's can be below one of them.
FILES = (
    *(f"{PKI}/*.{end}" for end in ("crt", "key", "pub")),
    *(f"{folder}/*.yaml" for folder in (ETC, CONFIG, MANIFESTS, ADDONS, CHARTS, KUBELET, ETCD)),
    *(f"{ETC}/{name}" for name in ("*.conf", "*.args", "api-endpoint", "etcd-endpoints", "stamp")),
    *(f"{ETCD}/{name}" for name in ("member.env", "data-device", "snapshot-settings", "s3[.-]*")),
    *(f"{OPT}/{name}" for name in ("*gz", "*.txt", "bin/*", "credential-providers/*")),
    *(f"{PKI}/etcd/ca.crt", f"{ETCD}/pki/*", f"{CHARTS}/*.args", ISSUER_AUTHORITY),
    *("/etc/containerd/config.toml", "/etc/containerd/certs.d/*/hosts.toml"),
    *("/etc/extensions/kubernetes.raw", "/etc/systemd/network/10-vpc-cni.network"),
    *("/etc/modules-load.d/kubernetes.conf", "/etc/sysctl.d/90-kubernetes.conf"),
)
# The files by which running nodes know each other, and read what etcd holds.
IDENTITY_FILES = {
    ENCRYPTION_CONFIG,
    *(f"{PKI}/{name}" for name in ("ca.crt", "etcd/ca.crt", "front-proxy-ca.crt", "sa.pub")),
    f"{ETCD}/pki/ca.crt",
}
# Our units and drop-ins below UNITS, with the roles that have them.
UNIT_FILES: dict[str, tuple[str, ...]] = {
    "etcd.service": ("etcd",),
    "kubeinit-addons.service": ("control_plane",),
    "kubelet.service.d/20-start.conf": ("control_plane", "worker"),
    "kubelet.service.d/30-certificate.conf": ("control_plane",),
    "report-boot.service": ("control_plane", "worker"),
    "report-etcd.service": ("control_plane",),
    "snapshot-etcd.service": ("etcd",),
    "use-own-api.service": ("control_plane",),
}
MIRRORS_DROPIN = "containerd.service.d/20-mirrors.conf"
