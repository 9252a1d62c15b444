#include "base/rtkit.h"

#include <dbus/dbus.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/thread.h"

#define SERVICE "org.freedesktop.RealtimeKit1"
#define OBJECT "/org/freedesktop/RealtimeKit1"
#define PATIENCE (500 * SV_MS)

struct request {
	dbus_uint64_t thread; /* 0 only to see whether it answers */
	dbus_uint32_t priority;
	bool is_granted;
};

static DBusMessage *compose(const struct request *request)
{
	if (!request->thread)
		return dbus_message_new_method_call(SERVICE, OBJECT, DBUS_INTERFACE_PEER, "Ping");

	DBusMessage *call =
		dbus_message_new_method_call(SERVICE, OBJECT, SERVICE, "MakeThreadRealtime");

	if (!call ||
	    dbus_message_append_args(call, DBUS_TYPE_UINT64, &request->thread, DBUS_TYPE_UINT32,
	                             &request->priority, DBUS_TYPE_INVALID))
		return call;
	dbus_message_unref(call);
	return NULL;
}

static void exchange(void *argument)
{
	struct request *request = argument;
	/* Left to itself, libdbus looks whether it has made its locks without taking one. */
	DBusConnection *bus =
		dbus_threads_init_default() ? dbus_bus_get_private(DBUS_BUS_SYSTEM, NULL) : NULL;

	if (!bus)
		return;
	dbus_connection_set_exit_on_disconnect(bus, false);

	DBusMessage *call = compose(request);
	DBusMessage *reply = call ? dbus_connection_send_with_reply_and_block(
					    bus, call, DBUS_TIMEOUT_USE_DEFAULT, NULL)
	                          : NULL;

	request->is_granted = reply != NULL;
	if (reply)
		dbus_message_unref(reply);
	if (call)
		dbus_message_unref(call);
	dbus_connection_close(bus);
	dbus_connection_unref(bus);
}

/* On a thread of its own, since connecting to a bus that has stopped never returns. */
static struct sv_task *send_request(struct request request)
{
	struct rlimit spinning;
	struct sv_error ignored;

	if (getrlimit(RLIMIT_RTTIME, &spinning) != 0 || spinning.rlim_max == RLIM_INFINITY)
		return NULL;
	return sv_task_new("rtkit", exchange, NULL, &request, sizeof request, &ignored);
}

void sv_rtkit_ask(unsigned priority)
{
	sv_task_free(
		send_request((struct request){ (dbus_uint64_t)gettid(), .priority = priority }));
}

bool sv_rtkit_answers(void)
{
	struct sv_task *task = send_request((struct request){ 0 });
	const struct request *request = task ? sv_task_wait(task, PATIENCE) : NULL;
	bool answers = request && request->is_granted;

	sv_task_free(task);
	return answers;
}
