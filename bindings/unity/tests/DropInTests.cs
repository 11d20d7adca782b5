using System;
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using static Forerun.Tests.Checks;

namespace Forerun.Tests;

/// Each test runs on both netcodes, with a host and two clients.
internal sealed class DropInTests
{
    private static readonly Quaternion Upright = new(0, 0, 0, 1);

    public void TheServerMovesWhatHasNoOwnerWithNoSetUp() => OnBoth(game =>
    {
        ReplicatedTransform[] crate = game.Spawn(owner: null);
        game.Play(90, on: 0, () => Walk(crate[0]));
        foreach (int client in new[] { 1, 2 })
        {
            Near(crate[0].transform.position.x, crate[client].transform.position.x, 0.3);
            That(crate[client].GetComponent<Rigidbody>().isKinematic);
        }
        That(crate[0].GetComponent<Rigidbody>() is { isKinematic: false, interpolation: RigidbodyInterpolation.None });
        game.Despawn(crate);
        That(!crate[1].GetComponent<Rigidbody>().isKinematic);
    });

    public void AnOwnerMovesItsPlayerAndIsNeverHeldBack() => OnBoth(game =>
    {
        foreach (int owner in new[] { 1, 0 })
        {
            ReplicatedTransform[] player = game.Spawn((ulong)owner);
            game.Play(120, on: owner, () =>
            {
                That(!player[owner].GetComponent<Rigidbody>().isKinematic);
                player[owner].transform.localScale.y = 2;
                Walk(player[owner]);
            });
            Near(6, player[owner].transform.position.x, 1e-3);
            foreach (ReplicatedTransform copy in player) Near(6, copy.transform.position.x, 0.4);
            foreach (ReplicatedTransform copy in player) Near(2, copy.transform.localScale.y, 0.005);
            Equal(owner != 0, player[0].GetComponent<Rigidbody>().isKinematic);
        }
    });

    public void AnOwnersChannelsAndExtrasReachTheOthers() => OnBoth(game =>
    {
        ChannelId gear = ChannelId.Named("gear"), horn = ChannelId.Named("horn"), health = ChannelId.Named("health");
        game.Use(new CarSettings());
        ReplicatedTransform[] car = game.Spawn(owner: 1);
        int honks = 0;
        game.Machines[2].OnManager<ReplicationClient>().EventOccurred += e => honks += e.Channel == horn ? 1 : 0;
        game.Play(40);
        car[0].SetChannel(health, 80);
        car[1].SetChannel(gear, 3);
        car[1].SetExtras([7]);
        for (int count = 0; count < 2; count++)
        {
            car[1].Pulse(horn);
            game.Play(40);
        }
        Equal((3.0, 80.0, 7f, 2), (car[2].GetChannel(gear), car[2].GetChannel(health), car[2].Pose.GetExtra(0), honks));
    });

    public void ATeleportByTheServerOrTheOwnerIsOneCutThatHolds() => OnBoth(game =>
    {
        foreach (int by in new[] { 0, 1 })
        {
            ReplicatedTransform[] player = game.Spawn(owner: 1, physics: at => new CharacterController(at));
            var controller = player[1].GetComponent<CharacterController>();
            void Run() => controller.Move(new Vector3(0.05f, 0, 0));
            game.Play(60, on: 1, Run);
            game.Play(1, on: by, () => player[by].Teleport(new Vector3(3, 0, 1.5f), Upright));
            var seen = new List<float>();
            game.Play(60, on: 1, () =>
            {
                Run();
                seen.Add(player[2].transform.position.z);
            });
            Equal(1.5f, player[1].transform.position.z);
            That(seen.SkipWhile(z => Math.Abs(z) < 0.15).All(z => Math.Abs(z - 1.5) < 0.15) && seen[^1] > 1);
            Near(player[1].transform.position.x, player[2].transform.position.x, 0.4);
        }
    });

    public void ATeleportAsItSpawnsReachesItsOwner() => OnBoth(game =>
    {
        ReplicatedTransform[] player = game.Spawn(owner: 1, first => first.Teleport(new Vector3(40, 0, 0), Upright));
        game.Play(60);
        foreach (ReplicatedTransform copy in player) Near(40, copy.transform.position.x, 0.1);
    });

    public void AuthorityPassesOnAndComesBackWithTheOwnersLeaving() => OnBoth(game =>
    {
        ReplicatedTransform[] kart = game.Spawn(owner: null);
        foreach (int owner in new[] { 1, 2, 1 })
        {
            foreach (ReplicatedTransform copy in kart) copy.GetComponent<Spawned>().OwnedBy = (ulong)owner;
            game.Play(60, on: owner, () => Walk(kart[owner]));
            game.Play(30);
            for (int on = 0; on < 3; on++)
            {
                Near(kart[owner].transform.position.x, kart[on].transform.position.x, 0.25);
                Equal(on != owner, kart[on].GetComponent<Rigidbody>().isKinematic);
            }
        }
        game.Network.Remove(1);
        game.Play(60, on: 0, () => Walk(kart[0]));
        That(!kart[0].GetComponent<Rigidbody>().isKinematic);
        Near(12, kart[2].transform.position.x, 0.6);
    });

    public void AChildKeepsItsPlaceOnAParentThatAClientMoves() => OnBoth(game =>
    {
        ReplicatedTransform[] hat = game.Spawn(owner: null), player = game.Spawn(owner: 1);
        for (int on = 0; on < 3; on++) hat[on].transform.parent = player[on].transform;
        hat[0].transform.position.y = 2;
        game.Play(60);
        game.Play(90, on: 1, () =>
        {
            Walk(player[1], 0.2f);
            for (int on = 0; on < 3; on++) Near(player[on].transform.position.x, hat[on].transform.position.x, 0.1);
            foreach (ReplicatedTransform copy in hat) Near(2, copy.transform.position.y, 0.1);
        });
    });

    public void WhatTheNetcodeHidesIsNotSent() => OnBoth(game =>
    {
        ReplicatedTransform[] spy = game.Spawn(owner: null, first => first.GetComponent<Spawned>().HiddenFrom = 2);
        game.Play(90, on: 0, () => Walk(spy[0]));
        That(spy[1].transform.position.x > 4 && spy[2].transform.position.x == 0);
        spy[0].GetComponent<Spawned>().HiddenFrom = null;
        game.Play(30);
        Near(4.5, spy[2].transform.position.x, 0.15);
    });

    public void EverythingWorksAgainAfterARestart() => OnBoth(game =>
    {
        for (int session = 0; session < 2; session++)
        {
            ReplicatedTransform[] player = game.Spawn(owner: 1);
            game.Play(150, on: 1, () => Walk(player[1], 0.05f - 0.1f * session));
            Near(player[1].transform.position.x, player[2].transform.position.x, 0.4);
            game.Despawn(player);
            game.Restart();
        }
    });

    private static void Walk(ReplicatedTransform entity, float step = 0.05f)
    {
        Transform at = entity.transform;
        at.SetPositionAndRotation(at.position with { x = at.position.x + step }, at.rotation);
        entity.GetComponent<Rigidbody>().velocity = default;
    }

    private static void OnBoth(Action<Game> test)
    {
        Debug.Logged.Clear();
        test(new Game(on => on.AddComponent<MirrorTransform>()));
        test(new Game(on =>
        {
            var added = on.AddComponent<NetcodeTransform>();
            added.clientAuthority = true;
            return added;
        }));
        That(Debug.Logged.Count == 0, $"{Debug.Logged.FirstOrDefault()}");
    }

    private sealed class CarSettings : ReplicationSettings
    {
        public override ConfigOptions CreateOptions() => new(Axes.Unity)
        {
            Replication =
            {
                Extras = { Extra.Stepped },
                Channels =
                {
                    EntityChannel.Integer("gear"), EntityChannel.Pulse("horn"), EntityChannel.Integer("health"),
                },
            },
        };
    }

    private sealed class Game
    {
        private readonly Func<GameObject, Spawned> addDropIn;
        private uint spawned;

        public Game(Func<GameObject, Spawned> addDropIn)
        {
            (this.addDropIn, Time.deltaTime) = (addDropIn, 1f / 60);
            Machines = [new(0, Network), new(1, Network), new(2, Network)];
        }

        public Dictionary<ulong, Machine> Network { get; } = [];
        public Machine[] Machines { get; }

        public void Use(ReplicationSettings settings) =>
            OnEach(on => on.OnManager<ReplicationClient>().settings = settings);

        /// A copy for each machine. It has reached the clients by the time that this returns.
        public ReplicatedTransform[] Spawn(
            ulong? owner, Action<ReplicatedTransform> onServer = null, Func<Transform, object> physics = null)
        {
            var copies = new ReplicatedTransform[3];
            spawned++;
            OnEach(on =>
            {
                var copy = new GameObject();
                var body = new Rigidbody { collisionDetectionMode = CollisionDetectionMode.Continuous };
                copy.Components.Add(physics?.Invoke(copy.transform) ?? body);
                copies[on.Id] = copy.AddComponent<ReplicatedTransform>();
                Spawned dropIn = addDropIn(copy);
                (dropIn.Number, dropIn.OwnedBy) = (spawned, owner);
                if (on.Id > 0) on.Post(isReliable: true, dropIn.Spawn);
                else dropIn.Spawn();
                if (on.Id == 0) onServer?.Invoke(copies[0]);
            });
            Play(9);
            return copies;
        }

        public void Despawn(ReplicatedTransform[] copies) =>
            OnEach(on => copies[on.Id].GetComponent<Spawned>().Despawn());

        public void Restart()
        {
            Network.Clear();
            OnEach(on => on.Restart());
            Play(5);
            OnEach(on => Network[on.Id] = on);
            spawned = 0;
            Play(30);
        }

        public void Play(int frames, int on = 0, Action script = null)
        {
            for (int frame = 0; frame < frames; frame++)
            {
                Time.unscaledTimeAsDouble += Time.deltaTime;
                foreach (Machine machine in Machines) machine.Frame(machine == Machines[on] ? script : null);
            }
        }

        private void OnEach(Action<Machine> act)
        {
            foreach (Machine machine in Machines)
            {
                machine.Enter();
                act(machine);
            }
        }
    }
}
