using System;
using System.Runtime.InteropServices;

namespace Forerun
{
    /// <summary>The calls of forerun.h. A test holds these declarations to the header.</summary>
    internal static unsafe class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "forerun";
#endif

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr forerun_version();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr forerun_message(Handle handle);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern uint forerun_kind_named(byte[] name);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_new(Axes axes, double metresPerUnit, out IntPtr config);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_config_free(IntPtr config);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_profile(Handle config, byte* bytes, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_profile_fingerprint(Handle config, out ulong fingerprint);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_replication(Handle config, Handle replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_kind(Handle config, uint kind, Handle replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_add_tier(Handle config, double distance, double factor);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_packet_size(Handle config, uint bytes);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_max_entities(Handle config, uint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_stale_after(Handle config, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_rewind_window(Handle config, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_keep_hidden(Handle config, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_one_way(Handle config, double latency);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_without_checksum(Handle config);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_check(Handle config);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_new(out IntPtr replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_new_snapshot_interpolation(out IntPtr replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_replication_free(IntPtr replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_preset(Handle replication, byte[] name);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_capsule(
            Handle replication, double x, double y, double z, double radius, double height);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_box(
            Handle replication, double x, double y, double z, double halfX, double halfY, double halfZ);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_tolerance(Handle replication, double distance);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_angle_tolerance(Handle replication, double radians);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_rewind_bound(
            Handle replication, double distance, double radians);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_delay(Handle replication, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_interval(Handle replication, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_priority(Handle replication, double weight);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_position_only(Handle replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_always_visible(Handle replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_add_smooth_extra(Handle replication, double tolerance);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_add_stepped_extra(Handle replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_predictor(Handle replication, byte[] name);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_blender(Handle replication, byte[] name);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_new(Handle config, out IntPtr sender);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_sender_free(IntPtr sender);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_spawn(Handle sender, double now, uint kind, in EntityState state);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_update(Handle sender, double now, EntityState* states, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_teleport(Handle sender, double now, in EntityState state);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_despawn(Handle sender, double now, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_tick(Handle sender, double now);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_tick_parallel(
            Handle sender, double now, ThreadLender.Callback threads, IntPtr context);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_stage_run(IntPtr stage);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_parent(Handle sender, ulong entity, ulong parent);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_clear_parent(Handle sender, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_owner(Handle sender, ulong entity, ulong viewer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_clear_owner(Handle sender, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_epoch(Handle sender, ulong entity, out uint epoch);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_epoch(Handle sender, ulong entity, uint epoch);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_shift_origin(Handle sender, double x, double y, double z);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_speed(Handle sender, double now, double speed);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_game_time(Handle sender, double now, out double gameTime);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_add_viewer(Handle sender, ulong viewer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_remove_viewer(Handle sender, ulong viewer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_packet(
            Handle sender, ulong viewer, byte* buffer, nuint capacity, out nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_receive(
            Handle sender, double now, ulong viewer, byte* packet, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_focus(Handle sender, ulong viewer, double x, double y, double z);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_interest(Handle sender, ulong viewer, double radius);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_show(Handle sender, ulong viewer, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_hide(Handle sender, ulong viewer, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_conceal(Handle sender, ulong viewer, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_reveal(Handle sender, ulong viewer, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_budget(Handle sender, ulong viewer, uint bytesPerSecond);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_rewind(
            Handle sender, double now, ulong viewer, in Token token, out EntityPose pose, out double drawnTime);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_rewind_to_truth(
            Handle sender, double now, ulong viewer, in Token token, out EntityPose pose, out double drawnTime);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_new(Handle config, out IntPtr receiver);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_receiver_free(IntPtr receiver);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_receive(Handle receiver, double now, byte* packet, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_advance(Handle receiver, double now);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_poses(
            Handle receiver, EntityPose* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_pose(Handle receiver, ulong entity, out EntityPose pose);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_packet(
            Handle receiver, double now, byte* buffer, nuint capacity, out nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_token(Handle receiver, ulong entity, out Token token);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_state(Handle receiver, ulong entity, out EntityState state);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_owner(Handle receiver, ulong entity, out ulong viewer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_require_epoch(Handle receiver, ulong entity, uint epoch);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_continue_from(Handle receiver, in EntityState state);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_set_delay(Handle receiver, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_set_kind_delay(Handle receiver, uint kind, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_delay(Handle receiver, uint kind, out double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_drawn_time(Handle receiver, uint kind, out double drawnTime);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_set_viewpoint(Handle receiver, double x, double y, double z);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_shift_origin(Handle receiver, double x, double y, double z);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_level_new(Handle config, out IntPtr level);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_level_free(IntPtr level);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_level_add_mesh(
            Handle level, float* coordinates, nuint vertexCount, uint* indices, nuint triangleCount);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_level_add_height_field(
            Handle level, float* heights, nuint columns, nuint rows,
            double x, double y, double z, double columnStep, double rowStep);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_set_level(Handle receiver, Handle level);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_set_level_query(
            Handle receiver, QueryBridge.Callback? query, IntPtr context);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_events(
            Handle receiver, ReceiverEvent* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_stats(Handle sender, ulong viewer, out ConnectionStats stats);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_entity_stats(
            Handle sender, ulong viewer, ulong entity, out EntityStats stats);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_stats(Handle receiver, out ConnectionStats stats);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_entity_stats(Handle receiver, ulong entity, out EntityStats stats);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_silence(Handle receiver, out Silence silence);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_forecaster_new(
            Handle config, uint points, byte[] method, out IntPtr forecaster);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_forecaster_free(IntPtr forecaster);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_forecaster_set_bones(Handle forecaster, Bone* bones, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_forecaster_observe(
            Handle forecaster, double now, EntityState* points, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_forecaster_forecast(
            Handle forecaster, double now, double horizon, Forecast* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_forecaster_forecast_round_trip(
            Handle forecaster, double now, double roundTrip, Forecast* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_forecaster_reset(Handle forecaster);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_sender_new(Handle config, uint points, out IntPtr sender);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_input_sender_free(IntPtr sender);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_sender_observe(
            Handle sender, double now, EntityState* points, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_sender_packet(
            Handle sender, double now, byte* buffer, nuint capacity, out nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_sender_receive_echo(Handle sender, double now, uint echo);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_receiver_new(Handle forecaster, out IntPtr receiver);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_input_receiver_free(IntPtr receiver);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_receiver_receive(
            Handle receiver, double now, byte* packet, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_receiver_forecast(
            Handle receiver, double now, Forecast* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_receiver_delayed(
            Handle receiver, double now, double delay, Forecast* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_receiver_echo(Handle receiver, double now, out uint echo);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_receiver_round_trip(Handle receiver, out double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_receiver_reset(Handle receiver);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_recorder_new(
            Handle config, byte[] path, byte[] inputs, uint flags, out IntPtr recorder);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_recorder_new_in_memory(
            Handle config, byte[] inputs, uint flags, out IntPtr recorder);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_recorder_free(IntPtr recorder);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_recorder_record(
            Handle recorder, double now, byte[] kind, EntityState* states, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_recorder_record_point(
            Handle recorder, double now, byte[] kind, byte[] point, EntityState* states, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_recorder_flush(Handle recorder);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_recorder_take(
            Handle recorder, byte* buffer, nuint capacity, out nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_rig_new(out IntPtr rig);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_rig_free(IntPtr rig);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_rig_set_preset(Handle rig, byte[] name);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_rig_add_joint(Handle rig, byte[] name, int parent, uint flags);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_rig_parents(Handle rig, int* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_rig_index(Handle rig, byte[] name, out uint index);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_set_rig(Handle replication, Handle rig);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_joints(
            Handle sender, double now, ulong entity, EntityState* joints, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_joints(
            Handle receiver, ulong entity, JointPose* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_input_sender_new_for_rig(
            Handle config, Handle rig, double tolerance, double radians, out IntPtr sender);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern uint forerun_channel_named(byte[] name);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_config_set_kind_named(Handle config, byte[] name, Handle replication);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replication_add_channel(
            Handle replication, byte[] name, ChannelType type, double tolerance);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_channel(
            Handle sender, double now, ulong entity, uint channel, double value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_channels(
            Handle sender, double now, ulong entity, double* values, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_pulse(Handle sender, double now, ulong entity, uint channel);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_channel(
            Handle receiver, ulong entity, uint channel, out double value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_channels(
            Handle receiver, ulong entity, ChannelValue* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_set_controller(Handle sender, ulong entity, ulong viewer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_clear_controller(Handle sender, ulong entity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_sender_confirm(Handle sender, double now, uint input, in EntityState state);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_confirmed(
            Handle receiver, ulong entity, out ConfirmedState confirmed);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_smoother_new(Handle config, out IntPtr smoother);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_smoother_free(IntPtr smoother);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_smoother_correct(
            Handle smoother, in EntityState before, in EntityState after);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_smoother_pose(
            Handle smoother, double now, in EntityState predicted, out EntityPose pose);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_smoother_reset(Handle smoother);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_set_profile(Handle receiver, byte* bytes, nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_report_corrections(Handle receiver, double distance);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_receiver_corrections(
            Handle receiver, Correction* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_recorder_record_with_channels(
            Handle recorder, double now, byte[] kind, in EntityState state, ChannelValue* values, nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_new(
            Handle config, byte[] path, byte[] inputs, out IntPtr writer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_new_in_memory(
            Handle config, byte[] inputs, out IntPtr writer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_new_recent(Handle config, double seconds, out IntPtr writer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_replay_writer_free(IntPtr writer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_record_sender(Handle writer, double now, Handle sender);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_record_receiver(Handle writer, double now, Handle receiver);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_finish(Handle writer);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_take(
            Handle writer, byte* buffer, nuint capacity, out nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_replay_writer_recent(
            Handle writer, byte* buffer, nuint capacity, out nuint size);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_new(Handle config, byte* bytes, nuint size, out IntPtr player);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_open(Handle config, byte[] path, out IntPtr player);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void forerun_player_free(IntPtr player);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_check(Handle player);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_span(Handle player, out double start, out double end);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_time(Handle player, out double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_seek(Handle player, double seconds);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_set_speed(Handle player, double speed);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_advance(Handle player, double now);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_events(
            Handle player, ReceiverEvent* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_poses(
            Handle player, EntityPose* buffer, nuint capacity, out nuint count);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_pose(Handle player, ulong entity, out EntityPose pose);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_channel(Handle player, ulong entity, uint channel, out double value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status forerun_player_channels(
            Handle player, ulong entity, ChannelValue* buffer, nuint capacity, out nuint count);
    }
}
