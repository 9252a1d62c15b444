/* The functions of libnice and GLib that svoice uses, loaded on demand: linking them would add
 * their twenty libraries to the memory and the start-up time of every other command. */
#pragma once

#include <glib-unix.h>
#include <nice/agent.h>

#include "base/error.h"

#define SV_LIBNICE_FUNCTIONS(X)                                                                    \
	X(g_main_context_iteration)                                                                \
	X(g_main_context_new)                                                                      \
	X(g_main_context_unref)                                                                    \
	X(g_main_context_wakeup)                                                                   \
	X(g_object_set)                                                                            \
	X(g_object_unref)                                                                          \
	X(g_signal_connect_data)                                                                   \
	X(g_slist_free)                                                                            \
	X(g_source_attach)                                                                         \
	X(g_source_set_callback)                                                                   \
	X(g_source_unref)                                                                          \
	X(g_timeout_source_new)                                                                    \
	X(g_unix_fd_source_new)                                                                    \
	X(nice_agent_add_local_address)                                                            \
	X(nice_agent_add_stream)                                                                   \
	X(nice_agent_attach_recv)                                                                  \
	X(nice_agent_close_async)                                                                  \
	X(nice_agent_gather_candidates)                                                            \
	X(nice_agent_get_component_state)                                                          \
	X(nice_agent_get_local_candidates)                                                         \
	X(nice_agent_get_selected_pair)                                                            \
	X(nice_agent_new)                                                                          \
	X(nice_agent_restart_stream)                                                               \
	X(nice_agent_send)                                                                         \
	X(nice_agent_set_local_credentials)                                                        \
	X(nice_agent_set_port_range)                                                               \
	X(nice_agent_set_relay_info)                                                               \
	X(nice_agent_set_remote_candidates)                                                        \
	X(nice_agent_set_remote_credentials)                                                       \
	X(nice_agent_set_stream_tos)                                                               \
	X(nice_candidate_free)                                                                     \
	X(nice_debug_disable)                                                                      \
	X(nice_candidate_new)                                                                      \
	X(g_main_context_push_thread_default)                                                      \
	X(g_main_context_pop_thread_default)

#define SV_LIBNICE_MEMBER(name) __typeof__(name) *(name);

struct sv_libnice {
	SV_LIBNICE_FUNCTIONS(SV_LIBNICE_MEMBER)
};

SV_MUST_USE bool sv_libnice_load(struct sv_libnice *lib, struct sv_error *err);
