// SPDX-License-Identifier: GPL-2.0
/*
 * What the static program needs to run on any distribution. A shared library of the machine's would
 * bring a second C library into the process, so nothing may load one. The linker's --wrap sends
 * calls of NAME to __wrap_NAME.
 */
#include <nss.h>
#include <stdlib.h>
#include <unistd.h>
#include <curl/curl.h>

void *__wrap_dlopen(const char *path, int flags);
CURL *__wrap_curl_easy_init(void);
CURL *__real_curl_easy_init(void);
void *dbus_create(const char *device, char *error, int *is_ours);
int dbus_findalldevs(void *devices, char *error);

/* libdw would load libdebuginfod, and libtraceevent its plugins. */
void *__wrap_dlopen(const char *path, int flags)
{
	return NULL;
}

/* libpcap only compiles filters here. These keep its capture from D-Bus, and libdbus, out. */
void *dbus_create(const char *device, char *error, int *is_ours)
{
	*is_ours = 0;
	return NULL;
}

int dbus_findalldevs(void *devices, char *error)
{
	return 0;
}

/* glibc has these two name services built in, and would load others that nsswitch.conf names. */
static void __attribute__((constructor)) use_builtin_name_services(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("hosts", "files dns");
}

static const char *find_certificates(void)
{
	static const char *const bundles[] = {
		"/etc/ssl/certs/ca-certificates.crt",			/* Debian, Ubuntu, Arch */
		"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",	/* Fedora, RHEL, Amazon */
		"/etc/ssl/ca-bundle.pem",				/* SUSE */
		"/etc/ssl/cert.pem",					/* Alpine */
	};
	const char *chosen = getenv("SSL_CERT_FILE");

	if (chosen && *chosen)
		return chosen;
	for (size_t i = 0; i < sizeof(bundles) / sizeof(*bundles); i++) {
		if (!access(bundles[i], R_OK))
			return bundles[i];
	}
	/* With a file that is missing, https fails, as it should. */
	return bundles[0];
}

/* libcurl knows only one place for the trusted certificates, which is fixed when it is built. */
CURL *__wrap_curl_easy_init(void)
{
	CURL *curl = __real_curl_easy_init();

	if (curl) {
		curl_easy_setopt(curl, CURLOPT_CAINFO, find_certificates());
		curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, find_certificates());
	}
	return curl;
}
